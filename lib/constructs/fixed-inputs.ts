import { asText } from './escape';
import { defaultsFor, zonesOf } from './props/defaults';
import type { CeCommonProps, CeNodeProps, CeSiteProps } from './props/types';

// The props that only a new generation may change, with defaults filled in so that spelling one out is no edit.
// State holds these keys. A key added later is missing from it, so its condition would need try().

function commonFixedInputs(props: CeCommonProps) {
  const { image, bootFormat, diskType, publicIp, acceleratedNetworking } = defaultsFor(props);
  return {
    resourceGroupName: props.resourceGroupName,
    location: props.location,
    sshPublicKey: asText(props.sshPublicKey),
    image,
    bootFormat,
    diskType,
    outsideSubnetId: props.outsideSubnetId,
    insideSubnetId: props.insideSubnetId ?? '',
    publicIp,
    acceleratedNetworking,
  };
}

export function nodeFixedInputs(props: CeNodeProps): Record<string, unknown> {
  return {
    ...commonFixedInputs(props),
    siteName: props.siteName,
    zone: props.zone ?? '',
    outsidePrivateIp: props.outsidePrivateIp ?? '',
    insidePrivateIp: props.insidePrivateIp ?? '',
    additionalNics: (props.additionalNics ?? []).map(({ subnetId, privateIp = '' }) => ({ subnetId, privateIp })),
  };
}

export function siteFixedInputs(props: CeSiteProps): Record<string, unknown> {
  return {
    ...commonFixedInputs(props),
    nodeCount: props.nodeCount ?? 1,
    zones: zonesOf(props),
    outsidePrivateIps: props.outsidePrivateIps ?? [],
    insidePrivateIps: props.insidePrivateIps ?? [],
    additionalNics: (props.additionalNics ?? []).map(({ subnetId, privateIps = [] }) => ({ subnetId, privateIps })),
  };
}
