import { Token, type TerraformResource } from 'cdktf';
import { isRecord, listOf, recordOf } from '../../core/collections';
import { leanFragment } from '../cdktf/internals';

type Json = Record<string, unknown>;

export interface Condition {
  readonly condition: string;
  readonly error_message: string;
}

export interface Guards {
  readonly after?: readonly (TerraformResource | undefined)[];
  /** Replaced whenever one of these is, or when an attribute that is given by its address changes. */
  readonly replacedWith?: readonly (TerraformResource | string)[];
  readonly ignoring?: readonly string[] | 'all';
  readonly postconditions?: readonly Condition[];
  readonly tags?: Readonly<Record<string, string>>;
}

export function addressOf(resource: TerraformResource): string {
  return `${resource.terraformResourceType}.${resource.friendlyUniqueId}`;
}

/** Far cheaper than a CDKTF token, but wrong in any other stack: never hand one to the user. */
export function localReference(resource: TerraformResource, attribute: string): string {
  return `\${${addressOf(resource)}.${attribute}}`;
}

function extend(block: Json, key: string, ours: readonly unknown[] | 'all'): void {
  if (ours.length === 0 || block[key] === 'all') return;
  block[key] = ours === 'all' ? ours : [...new Set([...ours, ...listOf(block[key])])];
}

/**
 * Guards are added as a resource renders, so that a user's or an Aspect's own `lifecycle`, `dependsOn` and `tags` add
 * to them and cannot drop them by accident.
 */
export function addGuards(resource: TerraformResource, guards: Guards, finish = (fragment: Json) => fragment): void {
  const render = resource.toTerraform.bind(resource);
  resource.toTerraform = (): Json => {
    const fragment = render() as Json;
    const body = recordOf(
      recordOf(recordOf(fragment.resource)[resource.terraformResourceType])[resource.friendlyUniqueId],
    );
    const lifecycle = { ...recordOf(body.lifecycle) };
    extend(
      body,
      'depends_on',
      (guards.after ?? []).flatMap((each) => (each ? addressOf(each) : [])),
    );
    extend(lifecycle, 'ignore_changes', guards.ignoring ?? []);
    // By id: naming the whole resource would also fire on its updates.
    extend(
      lifecycle,
      'replace_triggered_by',
      (guards.replacedWith ?? []).map((each) => (typeof each === 'string' ? each : `${addressOf(each)}.id`)),
    );
    extend(lifecycle, 'postcondition', guards.postconditions ?? []);
    if (Object.keys(lifecycle).length > 0) body.lifecycle = lifecycle;
    const tags: unknown = body.tags ?? {};
    if (guards.tags && isRecord(tags) && !Token.isUnresolved(tags)) body.tags = { ...guards.tags, ...tags };
    return finish(fragment);
  };
}

/** Gives one of our resources its lasting address and its guards. */
export function guarded<T extends TerraformResource>(resource: T, logicalId: string, guards: Guards = {}): T {
  resource.overrideLogicalId(logicalId);
  addGuards(resource, guards, leanFragment);
  return resource;
}
