import { isRecord } from './collections';

/** Stands for a value that Terraform will only learn later. */
export const UNKNOWN: unique symbol = Symbol.for('cdktf-f5xc-ce/unknown');

/** An attribute. Absent (`undefined`), empty (`''`, `[]`) and {@link UNKNOWN} are three different answers. */
export type Value =
  undefined | null | typeof UNKNOWN | string | number | boolean | readonly Value[] | { readonly [key: string]: Value };

/** `declare` is configuration without state: the resource may be about to be created, or may already run. */
export type Action = 'declare' | 'create' | 'update' | 'replace' | 'delete' | 'keep';

/** One resource instance, whether it comes from synth, a plan or state. */
export interface Resource {
  readonly address: string;
  readonly type: string;
  readonly mode: 'managed' | 'data';
  readonly action: Action;
  /** Absent for a resource that does not exist yet. */
  readonly before: Value;
  /** Absent for a resource that is being deleted. */
  readonly after: Value;
  /** Terraform had it in state and found it gone. */
  readonly lost?: boolean;
  /** The CDKTF stack and construct, where they are known. */
  readonly stack?: string;
  readonly constructPath?: string;
  /** Whether the configuration leaves an attribute to the provider. False where that cannot be told. */
  omits(...path: string[]): boolean;
  /** The instances that an attribute is computed from. An instance that cannot be singled out is left out. */
  references(...path: string[]): readonly Resource[];
}

export interface Snapshot {
  readonly kind: 'configuration' | 'plan' | 'state';
  readonly resources: readonly Resource[];
  /** What the input holds that no rule can see. */
  readonly notes: readonly string[];
}

export function isNew({ action }: Resource): boolean {
  return action === 'declare' || action === 'create' || action === 'replace';
}

/** A resource's values after the plan, or its last ones if it is being deleted. */
export function latest(resource: Resource): Value {
  return resource.action === 'delete' ? resource.before : resource.after;
}

/** Reads a nested attribute. A block may be an object or a list of one; null reads as absent. */
export function valueAt(value: Value, ...path: string[]): Value {
  let current = value;
  for (const key of path) {
    const block = Array.isArray(current) ? (current[0] as Value) : current;
    if (block === UNKNOWN) return UNKNOWN;
    if (!isRecord(block) || !Object.hasOwn(block, key)) return undefined;
    current = block[key];
  }
  return current ?? undefined;
}

/** Reads an attribute that is known, non-empty text. */
export function textAt(value: Value, ...path: string[]): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

/** Reads a repeated block, which configuration may write as a single object. */
export function blocksAt(value: Value, ...path: string[]): readonly Value[] {
  const found = valueAt(value, ...path);
  if (Array.isArray(found)) return found as readonly Value[];
  return found === undefined ? [] : [found];
}

/** Reads a number as Terraform would, from `31` or `"31"`. Anything else cannot be checked, so it is unknown. */
export function numberAt(value: Value, ...path: string[]): number | undefined | typeof UNKNOWN {
  const found = valueAt(value, ...path);
  if (found === undefined || typeof found === 'number') return found;
  return typeof found === 'string' && /^\d+(\.\d+)?$/.test(found) ? Number(found) : UNKNOWN;
}

/** The managed resources of these types, apart from those being deleted. */
export function resourcesOf({ resources }: Snapshot, ...types: string[]): Resource[] {
  return resources.filter(
    ({ type, mode, action }) => mode === 'managed' && action !== 'delete' && types.includes(type),
  );
}
