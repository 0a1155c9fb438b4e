import { isRecord } from '../../core/collections';
import { blocksAt, textAt, UNKNOWN, valueAt, type Resource, type Value } from '../../core/snapshot';
import { show } from '../../core/text';
import { isFloating, type PinName, type Pins } from '../../core/versions';

// How the three providers spell a site: volterra and xcsh alike, f5xc with a wrapper around each choice.

const PROVIDERS = ['volterra', 'xcsh', 'f5xc'];
export const SITE_TYPES = new Set(PROVIDERS.map((provider) => `${provider}_securemesh_site_v2`));
export const TOKEN_TYPES = new Set(PROVIDERS.map((provider) => `${provider}_token`));

const PIN_SPELLINGS = {
  softwareVersion: {
    block: 'sw',
    choice: 'volterra_sw_version_choice',
    version: 'volterra_software_version',
    marker: 'default_sw_version',
  },
  osVersion: {
    block: 'os',
    choice: 'operating_system_version_choice',
    version: 'operating_system_version',
    marker: 'default_os_version',
  },
} as const;

const OTHER_PLATFORMS =
  'aws baremetal equinix gcp kvm nutanix oci openshift_virtualization openstack rseries vmware'.split(' ');

/** An exact version, one that is not known yet, or the reason why there is none. */
export type Pin = string | typeof UNKNOWN | { readonly unpinned: string };
export type PinPair = Readonly<Record<PinName, Pin>>;

export function toPin(value: Value): Pin {
  if (value === UNKNOWN) return UNKNOWN;
  if (value === undefined) return { unpinned: 'is not set' };
  if (value === '') return { unpinned: 'is empty' };
  return typeof value === 'string' && !isFloating(value)
    ? value
    : { unpinned: `is ${show(value)}, not one exact version` };
}

export function exactPins({ softwareVersion, osVersion }: PinPair): Pins | undefined {
  return typeof softwareVersion === 'string' && typeof osVersion === 'string'
    ? { softwareVersion, osVersion }
    : undefined;
}

export function describePin(pin: Pin): string {
  if (pin === UNKNOWN) return 'a value not known yet';
  return typeof pin === 'string' ? pin : 'no pin';
}

/** A member of a oneof is chosen by `true`, by an empty object, or by a block. */
function isChosen(value: Value): boolean {
  return value === true || value === 'true' || isRecord(value) || (Array.isArray(value) && value.length > 0);
}

export function isF5xc({ type }: Resource): boolean {
  return type.startsWith('f5xc_');
}

function readPin(site: Resource, values: Value, name: PinName): Pin {
  const { block, choice, version, marker } = PIN_SPELLINGS[name];
  const read = (attribute: string): Value => {
    const path = ['software_settings', block, ...(isF5xc(site) ? [choice] : []), attribute];
    const value = valueAt(values, ...path);
    return value === UNKNOWN && site.omits(...path) ? undefined : value;
  };
  const overrule = read(marker);
  if (isChosen(overrule)) return { unpinned: `is overruled by ${marker}` };
  const pin = toPin(read(version));
  return overrule === UNKNOWN && typeof pin === 'string' ? UNKNOWN : pin;
}

export function readPins(site: Resource, values: Value): PinPair {
  return { softwareVersion: readPin(site, values, 'softwareVersion'), osVersion: readPin(site, values, 'osVersion') };
}

export function hostnamesOf(site: Resource, values: Value): string[] {
  const path = isF5xc(site) ? ['provider_choice', 'azure', 'orchestration_choice'] : ['azure'];
  return blocksAt(values, ...path, 'not_managed', 'node_list').flatMap((node) => textAt(node, 'hostname') ?? []);
}

export function isOnAnotherPlatform(site: Resource, values: Value): boolean {
  const choice = isF5xc(site) ? valueAt(values, 'provider_choice') : values;
  return OTHER_PLATFORMS.some((platform) => isChosen(valueAt(choice, platform)));
}
