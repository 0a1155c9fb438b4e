import { memoized } from '../core/collections';
import { isNew, latest, textAt, valueAt, type Resource, type Snapshot } from '../core/snapshot';
import { PIN_NAMES } from '../core/versions';
import { FIRST_GENERATION } from '../spec/names';
import { VM_TAGS } from '../spec/tags';
import { SiteFinder, type Link } from './join';
import { machinePlatform } from './machines/index';
import type { Machine } from './machines/platform';
import { staying, type Fleet, type Node, type Site, type Vm } from './model';
import { pinsFrom, type PinPair } from './pins';
import { siteProvider, tokenProvider } from './providers/index';
import type { XcProvider } from './providers/provider';
import { recordFinder, type FindRecord } from './records';
import { readPins } from './site-values';

function toSite(resource: Resource, provider: XcProvider, findRecord: FindRecord): Site {
  const name = textAt(latest(resource), 'name');
  const record = findRecord('site', resource, name);
  const keepsOldPins = record && !isNew(resource) && resource.action !== 'update';
  return {
    resource,
    provider,
    name,
    subject: name ?? resource.address,
    pins: keepsOldPins ? pinsFrom((pin) => record.at(`configured.pins.${pin}`)) : readPins({ resource, provider }),
    record,
    generation: record?.number('generation') ?? FIRST_GENERATION,
    nodes: [],
  };
}

function taggedPins({ tags }: Machine): PinPair | undefined {
  // With the whole map unknown, nothing says that it holds these tags.
  const hasPins = typeof tags === 'object' && PIN_NAMES.some((pin) => valueAt(tags, VM_TAGS[pin]) !== undefined);
  return hasPins ? pinsFrom((pin) => valueAt(tags, VM_TAGS[pin])) : undefined;
}

function toNode(vm: Vm, link: Link | undefined, findRecord: FindRecord): Node {
  const { resource, platform, name } = vm;
  const site = typeof link === 'object' ? link : undefined;
  const siteName = typeof link === 'object' ? link.name : link;
  const record = findRecord('node', resource, name);
  return {
    ...vm,
    site,
    siteName,
    subject: site?.subject ?? siteName ?? resource.address,
    taggedPins: taggedPins(vm),
    record,
    generation: site?.record ? site.generation : (record?.number('generation') ?? FIRST_GENERATION),
    diskSizeGb: platform.diskOf(resource),
    createdDiskSizeGb: findRecord('disk', resource, name)?.number('createdSizeGb'),
  };
}

export const readFleet = memoized((snapshot: Snapshot): Fleet => {
  const managed = snapshot.resources.filter(({ mode }) => mode === 'managed');
  const findRecord = recordFinder(managed);
  const sites = managed.flatMap((resource) => {
    const provider = siteProvider(resource);
    return provider ? toSite(resource, provider, findRecord) : [];
  });
  const finder = new SiteFinder(sites, managed.filter(tokenProvider));

  const isCustomerEdge = (vm: Vm): boolean => {
    if (vm.image.origin === 'customer-edge' || textAt(vm.tags, VM_TAGS.site) || taggedPins(vm)) return true;
    // An image that cannot be told, booted with a token. State lists indirect dependencies too, so it proves nothing.
    return vm.image.origin === 'custom' && snapshot.kind !== 'state' && finder.sourcesOf(vm).some(tokenProvider);
  };
  const vms = managed
    .flatMap((resource) => {
      const platform = machinePlatform(resource);
      return platform ? { ...platform.read(resource), resource, platform } : [];
    })
    .filter(isCustomerEdge);
  const stayingCount = staying(vms).length;
  const isOnly = ({ resource }: Vm) => (resource.action === 'delete' ? vms.length : stayingCount) === 1;

  const nodes = vms.map((vm) => toNode(vm, finder.linkOf(vm, isOnly(vm)), findRecord));
  for (const node of nodes) node.site?.nodes.push(node);
  return { sites, nodes };
});

export function stayingNodes(snapshot: Snapshot): Node[] {
  return staying(readFleet(snapshot).nodes);
}
