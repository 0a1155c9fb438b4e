import { groupBy, memoized } from '../core/collections';
import type { Snapshot } from '../core/snapshot';
import { PIN_NAMES } from '../core/versions';
import type { MachineEdit } from './machines/platform';
import type { Node, Site } from './model';
import { describePin, pinsFrom, type PinPair } from './pins';
import { readFleet } from './read';
import { readPins } from './site-values';

/** What a plan does to one site. */
export interface SiteChange {
  readonly site: string;
  readonly change: 'create' | 'in place' | 'downtime' | 'upgrade pending' | 'rebuild' | 'delete';
  readonly details: readonly string[];
}

type Effect = readonly [change: SiteChange['change'], detail?: string];

/** A site is listed under the gravest thing that happens to it. */
const GRAVEST_FIRST: readonly SiteChange['change'][] = [
  'rebuild',
  'delete',
  'downtime',
  'create',
  'upgrade pending',
  'in place',
];

function pinEdits(before: PinPair, after: PinPair): string[] {
  return PIN_NAMES.map((name) => [describePin(before[name]), describePin(after[name])])
    .filter(([from, to]) => from !== to)
    .map(([from, to]) => `${from} to ${to}`);
}

/** The edits that Terraform would send to the site itself. */
export function sentPinEdits(site: Site): string[] {
  return site.resource.action === 'update' ? pinEdits(readPins(site, site.resource.before), site.pins) : [];
}

export function machineEdit({ resource, platform }: Node): MachineEdit {
  return resource.action === 'update' ? platform.editOf(resource) : { stops: [] };
}

function siteEffects(site: Site): Effect[] {
  const { resource, record } = site;
  if (resource.action === 'create') return [['create', resource.lost ? 'it was deleted outside Terraform' : undefined]];
  if (resource.action === 'replace') return [['rebuild']];
  if (resource.action === 'delete') return [['delete']];
  if (resource.action === 'update') return [['in place', 'the site is updated']];
  if (record?.resource.action !== 'update') return [];
  const edits = pinEdits(
    pinsFrom((pin) => record.before(`configured.pins.${pin}`)),
    site.pins,
  );
  return edits.length > 0 ? edits.map((edit) => ['upgrade pending', edit]) : [['in place', 'only its record changes']];
}

function nodeEffects(node: Node): Effect[] {
  const siteAction = node.site?.resource.action;
  const siteStays = siteAction === 'keep' || siteAction === 'update';
  switch (node.resource.action) {
    case 'create':
      return siteAction && !siteStays ? [] : [siteStays ? ['in place', 'a VM is added'] : ['create']];
    case 'replace':
      return [['rebuild', siteStays ? 'a VM is replaced, but not its site' : undefined]];
    case 'delete':
      return siteAction && !siteStays ? [] : [siteStays ? ['downtime', 'a VM is deleted'] : ['delete']];
    case 'update':
      return [['in place'], ...machineEdit(node).stops.map((edit): Effect => ['downtime', edit])];
    default:
      return [];
  }
}

export const siteChanges = memoized((snapshot: Snapshot): readonly SiteChange[] => {
  const { sites, nodes } = readFleet(snapshot);
  const effects = [
    ...sites.flatMap((site) => siteEffects(site).map((effect) => ({ subject: site.subject, effect }))),
    ...nodes.flatMap((node) => nodeEffects(node).map((effect) => ({ subject: node.subject, effect }))),
  ];
  return Array.from(
    groupBy(effects, ({ subject }) => subject),
    ([site, group]) => {
      const kinds = new Set(group.map(({ effect }) => effect[0]));
      if (kinds.has('delete') && kinds.has('create')) kinds.add('rebuild');
      const change = GRAVEST_FIRST.find((kind) => kinds.has(kind)) ?? 'in place';
      const details = group.flatMap(({ effect: [kind, detail] }) =>
        detail && kind === 'upgrade pending' && change !== kind ? `upgrade pending, ${detail}` : (detail ?? []),
      );
      return { site, change, details: [...new Set(details)] };
    },
  );
});
