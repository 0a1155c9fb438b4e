export const OLD_BUILD = 'crt-20250613-3382';
export const NEW_BUILD = 'crt-20260201-0179';
export const OLD_OS = '9.2024.6';
export const NEW_OS = '9.2026.14';
export const SUBSCRIPTION = '00000000-0000-4000-8000-000000000001';

/** A well-formed public key made of one repeated byte, so that no private key exists for it. */
export function sshKey(byte = 1, comment = 'test') {
  const blob = Buffer.concat([Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20', 'latin1'), Buffer.alloc(32, byte)]);
  return `ssh-ed25519 ${blob.toString('base64')} ${comment}`;
}

export function networkId(path) {
  return `/subscriptions/${SUBSCRIPTION}/resourceGroups/net/providers/Microsoft.Network/${path}`;
}

export function subnetId(name) {
  return networkId(`virtualNetworks/hub/subnets/${name}`);
}

/** Everything that a site needs but its name. */
export const DEFAULTS = {
  resourceGroupName: 'edge',
  location: 'eastus',
  sshPublicKey: sshKey(),
  outsideSubnetId: subnetId('outside'),
  softwareVersion: NEW_BUILD,
  osVersion: NEW_OS,
  diskSizeGb: 80,
};

export const EVERY_SETTING = {
  dnsServers: ['10.0.0.53'],
  ntpServers: ['ntp.example'],
  logReceiver: { name: 'syslog' },
  blockedServices: ['ssh', { service: 'web-ui', network: 'inside' }],
  offlineSurvivability: true,
  insideStaticRoutes: [{ prefixes: ['10.1.0.0/16'], nextHop: '10.0.1.1' }],
};
