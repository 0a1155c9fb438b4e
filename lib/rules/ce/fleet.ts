import { bootFormatOf } from '../../core/azure';
import { memoized } from '../../core/collections';
import { FIRST_GENERATION, RECORD_KINDS, VM_TAGS } from '../../core/conventions';
import { isNew, numberAt, textAt, valueAt, type Resource, type Snapshot, type Value } from '../../core/snapshot';
import { SiteFinder } from './join';
import { latest, staying, type Fleet, type Node, type Site } from './model';
import { readPins, SITE_TYPES, toPin, TOKEN_TYPES, type PinPair } from './sites';
import { diskOf, diskPath, hostnameOf, imageOf, isVm } from './vms';

type FindRecord = (kind: keyof typeof RECORD_KINDS, owner: Resource, name: string | undefined) => Resource | undefined;

function recordFinder(resources: readonly Resource[]): FindRecord {
  const records = new Map<string, Resource>();
  for (const resource of resources) {
    if (resource.type !== 'terraform_data') continue;
    const input = valueAt(latest(resource), 'input');
    records.set([resource.stack, textAt(input, 'kind'), textAt(input, 'name')].join('\0'), resource);
  }
  return (kind, owner, name) => records.get([owner.stack, RECORD_KINDS[kind], name].join('\0'));
}

function recordedNumber(record: Resource | undefined, key: string): number | undefined {
  const number = record && numberAt(latest(record), 'input', key);
  return typeof number === 'number' ? number : undefined;
}

export function recordedPins(record: Value): PinPair {
  const pins = valueAt(record, 'input', 'configured', 'pins');
  return { softwareVersion: toPin(valueAt(pins, 'softwareVersion')), osVersion: toPin(valueAt(pins, 'osVersion')) };
}

function toSite(resource: Resource, findRecord: FindRecord): Site {
  const name = textAt(latest(resource), 'name');
  const record = findRecord('site', resource, name);
  const keepsOldPins = record && !isNew(resource) && resource.action !== 'update';
  return {
    resource,
    name,
    subject: name ?? resource.address,
    pins: keepsOldPins ? recordedPins(latest(record)) : readPins(resource, latest(resource)),
    record,
    generation: recordedNumber(record, 'generation') ?? FIRST_GENERATION,
    nodes: [],
  };
}

function taggedPins(values: Value): PinPair | undefined {
  const tags = valueAt(values, 'tags');
  const software = valueAt(tags, VM_TAGS.softwareVersion);
  const os = valueAt(tags, VM_TAGS.osVersion);
  // With the whole map unknown, nothing says that it holds these tags.
  if (typeof tags !== 'object' || (software ?? os) === undefined) return undefined;
  return { softwareVersion: toPin(software), osVersion: toPin(os) };
}

function toNode(resource: Resource, link: Site | string | undefined, findRecord: FindRecord): Node {
  const values = latest(resource);
  const site = typeof link === 'object' ? link : undefined;
  const siteName = typeof link === 'object' ? link.name : link;
  const name = textAt(values, 'name');
  const record = findRecord('node', resource, name);
  return {
    resource,
    site,
    siteName,
    subject: site?.subject ?? siteName ?? resource.address,
    hostname: hostnameOf(resource, values),
    taggedPins: taggedPins(values),
    record,
    generation: site?.record ? site.generation : (recordedNumber(record, 'generation') ?? FIRST_GENERATION),
    image: imageOf(resource, values),
    diskSizeGb: resource.omits(...diskPath(resource)) ? undefined : diskOf(resource, values),
    createdDiskSizeGb: recordedNumber(findRecord('disk', resource, name), 'createdSizeGb'),
  };
}

export const fleetOf = memoized((snapshot: Snapshot): Fleet => {
  const managed = snapshot.resources.filter(({ mode }) => mode === 'managed');
  const findRecord = recordFinder(managed);
  const sites = managed.filter(({ type }) => SITE_TYPES.has(type)).map((resource) => toSite(resource, findRecord));
  const finder = new SiteFinder(
    sites,
    managed.filter(({ type }) => TOKEN_TYPES.has(type)),
  );

  const isCustomerEdge = (vm: Resource): boolean => {
    const values = latest(vm);
    const image = imageOf(vm, values);
    if (bootFormatOf(image) || textAt(values, 'tags', VM_TAGS.site) || taggedPins(values)) return true;
    // An image that cannot be told, booted with a token. State lists indirect dependencies too, so it proves nothing.
    return !image.offer && snapshot.kind !== 'state' && finder.sourcesOf(vm).some(({ type }) => TOKEN_TYPES.has(type));
  };
  const vms = managed.filter((resource) => isVm(resource) && isCustomerEdge(resource));
  const stayingCount = vms.filter(({ action }) => action !== 'delete').length;
  const isOnly = (vm: Resource) => (vm.action === 'delete' ? vms.length : stayingCount) === 1;

  const nodes = vms.map((vm) => toNode(vm, finder.linkOf(vm, isOnly(vm)), findRecord));
  for (const node of nodes) node.site?.nodes.push(node);
  return { sites, nodes };
});

export function stayingNodes(snapshot: Snapshot): Node[] {
  return staying(fleetOf(snapshot).nodes);
}
