import { refuse } from '../core/errors';
import { everyRule, type Catalog, type Rule } from '../core/rule';
import { show } from '../core/text';
import { CE_RULES } from './ce/index';
import { aksArc } from './packs/aks-arc';
import { cos } from './packs/cos';
import { ovh } from './packs/ovh';

export const BUILT_IN: Catalog = { rules: CE_RULES, packs: [cos, aksArc, ovh] };

/** The built-in rules and packs, with a team's own rules after them. */
export function catalogWith(own: readonly Rule[] = []): Catalog {
  const ids = new Set(everyRule(BUILT_IN).map(({ id }) => id));
  for (const { id, severity, check } of own) {
    if (typeof id !== 'string' || !/^[\w-]+\/[\w-]+$/.test(id) || id.startsWith('policy/')) {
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
