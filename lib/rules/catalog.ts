import { listOf, recordOf, textsOf } from '../core/collections';
import { refuse } from '../core/errors';
import { everyRule, type Catalog, type Rule } from '../core/rule';
import { show } from '../core/text';
import { CE_RULES } from './ce/index';
import { aksArc } from './packs/aks-arc';
import { cos } from './packs/cos';
import { ovh } from './packs/ovh';

const RULE_ID = /^[\w-]+\/[\w-]+$/;

export const BUILT_IN: Catalog = { rules: CE_RULES, packs: [cos, aksArc, ovh] };

/** The built-in rules and packs, with a team's own rules after them. */
export function catalogWith(own: readonly Rule[] = []): Catalog {
  const ids = new Set(everyRule(BUILT_IN).map(({ id }) => id));
  for (const rule of own) {
    const { id, severity, check } = recordOf(rule);
    if (typeof id !== 'string' || !RULE_ID.test(id) || id.startsWith('policy/')) {
      refuse(`The rule id ${show(id)} is not valid. Use your own prefix and a name, such as "team/owner-tag".`);
    }
    if (ids.has(id)) refuse(`The rule id ${show(id)} is taken. Give your rule another one.`);
    if ((severity !== 'error' && severity !== 'warning') || typeof check !== 'function') {
      refuse(`The rule ${show(id)} needs a severity of "error" or "warning", and a check function.`);
    }
    ids.add(id);
  }
  return { ...BUILT_IN, rules: [...BUILT_IN.rules, ...own] };
}

const BUILT_IN_PREFIXES = ['ce', 'policy', ...BUILT_IN.packs.map(({ name }) => name)];

/** The ids of a team's own rules that a policy names. The policy need not be checked yet. */
export function ownRuleIds(policy: unknown): string[] {
  const { severity, acknowledge } = recordOf(policy);
  const ids = textsOf([
    ...Object.keys(recordOf(severity)),
    ...listOf(acknowledge).map((entry) => recordOf(entry).rule),
  ]);
  return [...new Set(ids)].filter((id) => RULE_ID.test(id) && !BUILT_IN_PREFIXES.includes(id.split('/')[0] ?? ''));
}

/** Lets a policy name rules that were not loaded. They find nothing. */
export function catalogAllowing(ids: readonly string[]): Catalog {
  return catalogWith(ids.map((id) => ({ id, severity: 'warning', fires: '', why: '', fix: '', check: () => [] })));
}
