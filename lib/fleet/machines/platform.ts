import { UNKNOWN, type Resource, type Value } from '../../core/snapshot';

export interface Image {
  /** A `custom` image may or may not be a Customer Edge's. */
  readonly origin: 'customer-edge' | 'custom' | 'other';
  /** As messages name it. */
  readonly name: string;
  /** The version, or the way of choosing one, that lets the image move. */
  readonly floating?: string;
  /** Its own size, where that is known for certain. */
  readonly sizeGb?: number;
  /** The disk that a machine gets when it names no size. */
  readonly defaultDiskGb?: number;
}

export interface MachineSize {
  readonly name: string;
  readonly cpus?: number;
  readonly memoryGb?: number;
}

/** A machine as it is after the plan, or was last of all. */
export interface Machine {
  readonly name?: string;
  readonly hostname?: string;
  readonly tags: Value;
  readonly image: Image;
  readonly size?: MachineSize;
  /** The attribute that holds its boot data, and that data as text if it is known. Never print it. */
  readonly bootPath: readonly string[];
  readonly bootText?: string;
}

/** What an update in place does to a machine. */
export interface MachineEdit {
  readonly disk?: { readonly from: number; readonly to: number };
  /** The edits for which it is stopped, in words. */
  readonly stops: readonly string[];
}

/** All that is known of one cloud's machines. */
export interface Platform {
  /** As F5 names it in a site. */
  readonly name: string;
  readonly title: string;
  readonly types: readonly string[];
  read(resource: Resource): Machine;
  /** The boot disk in GB. Absent where the configuration leaves it to the image. */
  diskOf(resource: Resource): number | undefined | typeof UNKNOWN;
  editOf(resource: Resource): MachineEdit;
}
