import { isRecord, recordOf, textsOf } from '../core/collections';
import { valueAt, type Value } from '../core/snapshot';

/** A node of a plan's `configuration` is an expression or a block of them. One without references may be `{}`. */
function isExpression(node: Record<string, unknown>): boolean {
  return 'constant_value' in node || Array.isArray(node.references) || Object.keys(node).length === 0;
}

/** The expression that covers a path, or how many steps of the path the configuration has. */
export function expressionAt(expressions: unknown, path: readonly string[]): { found?: unknown; depth: number } {
  let node = expressions;
  for (const [depth, name] of path.entries()) {
    const block = recordOf(Array.isArray(node) ? node[0] : node);
    if (depth > 0 && !Array.isArray(node) && isExpression(block)) {
      if (!('constant_value' in block)) return { found: block, depth };
      return { found: { constant_value: valueAt(block.constant_value as Value, ...path.slice(depth)) }, depth };
    }
    node = block[name];
    if (node === undefined) return { depth };
  }
  return { found: node, depth: path.length };
}

export function isNullConstant(expression: unknown): boolean {
  return isRecord(expression) && 'constant_value' in expression && (expression.constant_value ?? null) === null;
}

/** The references under an expression or block. Terraform also lists each one's prefixes, which are dropped. */
export function referencesIn(node: unknown): string[] {
  if (Array.isArray(node)) return node.flatMap(referencesIn);
  if (!isRecord(node)) return [];
  if (!isExpression(node)) return Object.values(node).flatMap(referencesIn);
  const all = textsOf(node.references);
  return all.filter((name, at) => !all[at - 1]?.startsWith(`${name}.`) && !all[at - 1]?.startsWith(`${name}[`));
}
