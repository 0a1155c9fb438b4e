import { UNKNOWN, type Resource } from '../core/snapshot';
import type { Machine, Platform } from './machines/platform';
import type { PinPair } from './pins';
import type { XcProvider } from './providers/provider';
import { StoredRecord } from './records';

export interface Site {
  readonly resource: Resource;
  readonly provider: XcProvider;
  readonly name?: string;
  readonly subject: string;
  /** The latest configured pins. In upgrade mode the site resource keeps older ones. */
  readonly pins: PinPair;
  /** The `terraform_data` that `CeSite` keeps beside it. */
  readonly record?: StoredRecord<'site'>;
  readonly generation: number;
  readonly nodes: Node[];
}

/** Any machine of a snapshot. */
export interface Vm extends Machine {
  readonly resource: Resource;
  readonly platform: Platform;
}

/** A machine that is a Customer Edge. */
export interface Node extends Vm {
  readonly site?: Site;
  /** Known even for some sites that are managed elsewhere. */
  readonly siteName?: string;
  readonly subject: string;
  /** What the VM's own tags say that its site installs. */
  readonly taggedPins?: PinPair;
  /** The `terraform_data` of a `CeNode` that stands alone. */
  readonly record?: StoredRecord<'node'>;
  readonly generation: number;
  readonly diskSizeGb: number | undefined | typeof UNKNOWN;
  /** The disk that the VM was created with, where a construct noted it. */
  readonly createdDiskSizeGb?: number;
}

/** The Customer Edge resources of a snapshot, with VMs joined to their sites. Both lists include deletions. */
export interface Fleet {
  readonly sites: readonly Site[];
  readonly nodes: readonly Node[];
}

export function staying<T extends { readonly resource: Resource }>(items: readonly T[]): T[] {
  return items.filter(({ resource }) => resource.action !== 'delete');
}

export function pinsOf(node: Node): PinPair | undefined {
  return node.site?.pins ?? node.taggedPins;
}

/** The disk that the VM gets: its own size or else its image's, if that is known. */
export function effectiveDiskGb({ diskSizeGb, image }: Node): number | undefined {
  return diskSizeGb === UNKNOWN ? undefined : (diskSizeGb ?? image.defaultDiskGb);
}
