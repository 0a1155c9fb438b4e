import type { BootFormat } from './azure';
import { fixedProps, withDefaults, type FixedProps, type WithDefaults } from './declare';
import { nodeName } from './names';
import { bootFormatFor, COMMON_PROPS, NODE_PROPS, SITE_PROPS, zonesOf } from './props';
import type { CeCommonProps, CeNodeProps, CeSiteProps } from './types';

// Checked props become a spec here, once. The constructs render a spec and decide nothing.

export interface NicSpec {
  /** `outside`, `inside`, `nic2` and so on. Addresses and names follow it. */
  readonly role: string;
  readonly subnetId: string;
  readonly privateIp?: string;
}

export interface NodeSpec extends WithDefaults<CeCommonProps, typeof COMMON_PROPS> {
  readonly siteName: string;
  readonly bootFormat: BootFormat;
  readonly zone?: string;
  readonly nics: readonly [NicSpec, ...NicSpec[]];
}

export interface LoneNodeSpec extends NodeSpec {
  readonly registrationToken: string;
  readonly fixed: FixedProps;
}

export interface SiteSpec extends WithDefaults<CeSiteProps, typeof SITE_PROPS> {
  readonly nodes: readonly NodeSpec[];
  readonly fixed: FixedProps;
}

function nodeSpec(props: Omit<CeNodeProps, 'registrationToken'>): NodeSpec {
  const { insideSubnetId, additionalNics = [] } = props;
  const nics: NodeSpec['nics'] = [
    { role: 'outside', subnetId: props.outsideSubnetId, privateIp: props.outsidePrivateIp },
    ...(insideSubnetId ? [{ role: 'inside', subnetId: insideSubnetId, privateIp: props.insidePrivateIp }] : []),
    ...additionalNics.map((nic, index) => ({ ...nic, role: `nic${index + 2}` })),
  ];
  return { ...withDefaults(props, COMMON_PROPS), bootFormat: bootFormatFor(props) ?? 'user-data', nics };
}

export function resolveNode(props: CeNodeProps): LoneNodeSpec {
  return { ...nodeSpec(props), registrationToken: props.registrationToken, fixed: fixedProps(props, NODE_PROPS) };
}

export function resolveSite(props: CeSiteProps): SiteSpec {
  const site = withDefaults(props, SITE_PROPS);
  const zones = zonesOf(props);
  const nodes = Array.from({ length: site.nodeCount }, (_, index) =>
    nodeSpec({
      ...props,
      name: nodeName(site.name, index),
      siteName: site.name,
      zone: zones[index],
      outsidePrivateIp: site.outsidePrivateIps[index],
      insidePrivateIp: site.insidePrivateIps[index],
      additionalNics: site.additionalNics?.map(({ subnetId, privateIps }) => ({
        subnetId,
        privateIp: privateIps?.[index],
      })),
    }),
  );
  return { ...site, nodes, fixed: fixedProps(props, SITE_PROPS) };
}
