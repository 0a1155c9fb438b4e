import { defaultDiskGb, type MarketplaceImage } from '../../core/azure';
import { UNKNOWN, type Resource, type Value } from '../../core/snapshot';
import type { PinPair } from './sites';

export interface Site {
  readonly resource: Resource;
  readonly name?: string;
  readonly subject: string;
  /** The latest configured pins. In upgrade mode the site resource keeps older ones. */
  readonly pins: PinPair;
  /** The `terraform_data` that `CeSite` keeps beside it. */
  readonly record?: Resource;
  readonly generation: number;
  readonly nodes: Node[];
}

export interface Node {
  readonly resource: Resource;
  readonly site?: Site;
  /** Known even for some sites that are managed elsewhere. */
  readonly siteName?: string;
  readonly subject: string;
  readonly hostname?: string;
  /** What the VM's own tags say that its site installs. */
  readonly taggedPins?: PinPair;
  /** The `terraform_data` of a `CeNode` that stands alone. */
  readonly record?: Resource;
  readonly generation: number;
  readonly image: Partial<MarketplaceImage>;
  readonly diskSizeGb: number | undefined | typeof UNKNOWN;
  /** The disk that the VM was created with, where a construct noted it. */
  readonly createdDiskSizeGb?: number;
}

/** The Customer Edge resources of a snapshot, with VMs joined to their sites. Both lists include deletions. */
export interface Fleet {
  readonly sites: readonly Site[];
  readonly nodes: readonly Node[];
}

/** A resource's values after the plan, or its last ones if it is being deleted. */
export function latest(resource: Resource): Value {
  return resource.action === 'delete' ? resource.before : resource.after;
}

export function staying<T extends { readonly resource: Resource }>(items: readonly T[]): T[] {
  return items.filter(({ resource }) => resource.action !== 'delete');
}

export function pinsOf(node: Node): PinPair | undefined {
  return node.site?.pins ?? node.taggedPins;
}

/** The disk that the VM gets: its own size or else its image's, if that is known. */
export function effectiveDiskGb({ diskSizeGb, image }: Node): number | undefined {
  return diskSizeGb === UNKNOWN ? undefined : (diskSizeGb ?? defaultDiskGb(image));
}
