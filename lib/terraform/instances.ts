import { isRecord, listOf, recordOf } from '../core/collections';
import { refuse } from '../core/errors';

export type InstanceKey = string | number | undefined;

/** What plans and state both say of a resource instance. */
export interface Instance {
  readonly address: string;
  readonly type: string;
  readonly mode: 'managed' | 'data';
  readonly json: Record<string, unknown>;
}

export interface Step {
  readonly name: string;
  readonly key: InstanceKey;
}

const STEP = /([^.[\]]+)(?:\[(?:(\d+)|"((?:[^"\\]|\\.)*)")\])?/g;

/** Splits an address or a reference: `module.a["x.y"].b` has the steps `module`, `a` (key `x.y`) and `b`. */
export function stepsOf(address: string): Step[] {
  const steps: Step[] = [];
  for (let match = STEP.exec(address); match; match = STEP.exec(address)) {
    steps.push({ name: match[1] ?? '', key: match[2] === undefined ? match[3] : Number(match[2]) });
  }
  return steps;
}

export function damaged(what: string): never {
  return refuse(`is damaged: ${what}. Save it again with "terraform show -json".`);
}

export function instanceFrom(json: unknown, place: string): Instance {
  if (!isRecord(json) || typeof json.address !== 'string' || typeof json.type !== 'string') {
    return damaged(`an entry of ${place} has no address or type`);
  }
  return { address: json.address, type: json.type, mode: json.mode === 'data' ? 'data' : 'managed', json };
}

export function listAt(parent: Record<string, unknown>, key: string): readonly unknown[] {
  const list = parent[key] ?? [];
  return Array.isArray(list) ? listOf(list) : damaged(`${key} is not a list`);
}

/** Every current instance under a `values` or `planned_values` object, through all nested modules. */
export function instancesIn(values: unknown): Instance[] {
  const instances: Instance[] = [];
  const modules = [recordOf(recordOf(values).root_module)];
  for (const module of modules) {
    for (const json of listAt(module, 'resources')) instances.push(instanceFrom(json, 'resources'));
    for (const child of listAt(module, 'child_modules')) modules.push(recordOf(child));
  }
  return instances.filter(({ json }) => json.deposed_key === undefined);
}
