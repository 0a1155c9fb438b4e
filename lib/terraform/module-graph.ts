import { listOf, recordOf } from '../core/collections';
import { UNKNOWN, valueAt, type Resource } from '../core/snapshot';
import { expressionAt, isNullConstant, referencesIn } from './expressions';
import { stepsOf, type InstanceKey } from './instances';

type Json = Record<string, unknown>;
type Keyed<T> = Map<InstanceKey, T>;

/** One instance of a module. */
interface Scope {
  readonly config: Json;
  readonly caller?: Owner;
  readonly modules: Map<string, Keyed<Scope>>;
  readonly resources: Map<string, Keyed<Resource>>;
}

/** One instance of a resource or module call: what `each` and `count` mean in its expressions. */
interface Owner {
  readonly scope: Scope;
  readonly block: Json;
  readonly key: InstanceKey;
}

const ALWAYS_KNOWN = new Set(['count', 'path', 'terraform']);

function slot<T>(map: Map<string, Keyed<T>>, name: string): Keyed<T> {
  const instances = map.get(name) ?? new Map<InstanceKey, T>();
  map.set(name, instances);
  return instances;
}

/** The instance that a reference means: the one it names, the only one, or the one under the referrer's own key. */
function pick<T>(instances: Keyed<T> | undefined, named: InstanceKey, own: InstanceKey): T | undefined {
  if (named !== undefined) return instances?.get(named);
  return instances?.size === 1 ? [...instances.values()][0] : instances?.get(own);
}

function argumentOf(caller: Owner, variable: string): unknown {
  return recordOf(caller.block.expressions)[variable];
}

/** Answers questions about planned instances from the plan's `configuration`. */
export class ModuleGraph {
  readonly #owners = new Map<Resource, Owner>();
  readonly #blocks = new Map<Json, Map<unknown, Json>>();

  constructor(configuration: unknown, resources: readonly Resource[]) {
    const config = recordOf(recordOf(configuration).root_module);
    const root: Scope = { config, modules: new Map(), resources: new Map() };
    for (const resource of resources) if (resource.action !== 'delete') this.#place(resource, root);
  }

  #place(resource: Resource, root: Scope): void {
    let scope = root;
    let steps = stepsOf(resource.address);
    for (; steps[0]?.name === 'module' && steps[1]; steps = steps.slice(2)) {
      const { name, key } = steps[1];
      const instances = slot(scope.modules, name);
      const block = recordOf(recordOf(scope.config.module_calls)[name]);
      scope = instances.get(key) ?? {
        config: recordOf(block.module),
        caller: { scope, block, key },
        modules: new Map(),
        resources: new Map(),
      };
      instances.set(key, scope);
    }
    const name = steps.map((step) => step.name).join('.');
    const key = steps.at(-1)?.key;
    slot(scope.resources, name).set(key, resource);
    const block = this.#blocksOf(scope.config).get(name);
    if (block) this.#owners.set(resource, { scope, block, key });
  }

  #blocksOf(config: Json): Map<unknown, Json> {
    const blocks =
      this.#blocks.get(config) ??
      new Map(listOf(config.resources).map((json) => [recordOf(json).address, recordOf(json)]));
    this.#blocks.set(config, blocks);
    return blocks;
  }

  omits(resource: Resource, path: readonly string[]): boolean {
    const owner = this.#owners.get(resource);
    if (!owner) return false;
    const { found, depth } = expressionAt(owner.block.expressions, path);
    if (found === undefined) {
      // A plan's configuration leaves out `dynamic` blocks, so a block that shows up in the values may set anything.
      const block = valueAt(resource.after, ...path.slice(0, depth + 1));
      return depth === path.length - 1 || block === undefined || block === UNKNOWN;
    }
    // Known inputs cannot give an unknown result, unless they gave null and the provider is to fill it in.
    return isNullConstant(found) || (valueAt(resource.after, ...path) === UNKNOWN && isKnownAtPlan(found, owner));
  }

  references(resource: Resource, path: readonly string[]): Resource[] {
    const owner = this.#owners.get(resource);
    const found = new Set<Resource>();
    if (owner) follow(expressionAt(owner.block.expressions, path).found, owner, undefined, found, new Set());
    return [...found];
  }
}

/** The owner as seen from its own `for_each`, where `each` has no meaning. */
function outsideLoop(owner: Owner): Owner {
  return { ...owner, block: {} };
}

function isKnownAtPlan(expression: unknown, owner: Owner): boolean {
  return referencesIn(expression).every((reference) => {
    const [root = '', name = ''] = stepsOf(reference).map((step) => step.name);
    const { caller } = owner.scope;
    if (root === 'var') return !caller || isKnownAtPlan(argumentOf(caller, name), caller);
    if (root === 'each') return name === 'key' || isKnownAtPlan(owner.block.for_each_expression, outsideLoop(owner));
    return ALWAYS_KNOWN.has(root);
  });
}

/** Collects the instances behind an expression, through variables, outputs and `for_each`. Plans do not show locals. */
function follow(
  expression: unknown,
  owner: Owner,
  inherited: InstanceKey,
  found: Set<Resource>,
  seen: Set<unknown>,
): void {
  if (expression === undefined || seen.has(expression)) return;
  seen.add(expression);
  const { scope } = owner;
  const references = referencesIn(expression);
  const key = references.includes('each.key') || references.includes('count.index') ? owner.key : inherited;

  for (const reference of references) {
    const steps = stepsOf(reference);
    const [root, target, output] = steps;
    if (!root || !target) continue;
    if (root.name === 'var') {
      if (scope.caller) follow(argumentOf(scope.caller, target.name), scope.caller, key, found, seen);
    } else if (root.name === 'each') {
      if (target.name === 'value') follow(owner.block.for_each_expression, outsideLoop(owner), owner.key, found, seen);
    } else if (root.name === 'module') {
      const module = pick(scope.modules.get(target.name), target.key, key);
      if (!module) continue;
      const outputs = recordOf(module.config.outputs);
      for (const each of output ? [outputs[output.name]] : Object.values(outputs)) {
        follow(recordOf(each).expression, { scope: module, block: {}, key: undefined }, key, found, seen);
      }
    } else {
      const address = steps.slice(0, root.name === 'data' ? 3 : 2);
      const resource = pick(scope.resources.get(address.map(({ name }) => name).join('.')), address.at(-1)?.key, key);
      if (resource) found.add(resource);
    }
  }
}
