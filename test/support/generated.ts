import { z } from 'zod';
import { POLICY_CHECKS } from '../../lib/core/engine';
import { policySchema } from '../../lib/core/policy-schema';
import { BUILT_IN } from '../../lib/rules/catalog';

function entry({ id, severity, fires, why, fix, needsPlan }: any) {
  const kind = `${severity === 'error' ? 'Error' : 'Warning'}${needsPlan ? ', in plans only' : ''}.`;
  return `### ${id}\n\n${kind}\n\n- **Fires:** ${fires}\n- **Why:** ${why}\n- **Fix:** ${fix.replaceAll('<', '\\<')}.`;
}

function ruleReference() {
  return [
    '<!-- Generated from the rules by "npm run generate". -->',
    '# Rules',
    'The same rules judge synth output, plans and state. A [policy](policy.md) can regrade or acknowledge them.',
    '## Customer Edge',
    ...BUILT_IN.rules.map(entry),
    '## The policy itself',
    ...Object.values(POLICY_CHECKS).map(entry),
    '## Opt-in packs',
    "These are off unless the policy's `packs` names them: `cos` (Container-Optimized OS), `aks-arc` (AKS on Azure Local, " +
      "with its `release` option) and `ovh` (OVHcloud). Their attribute paths come from the providers' docs and were " +
      "not tried on real plans. A finding's subject is the resource's address.",
    ...BUILT_IN.packs.flatMap((pack) => pack.rules).map(entry),
  ].join('\n\n');
}

/** Files that are made from the source, by path. */
export const GENERATED = {
  'docs/rules.md': `${ruleReference()}\n`,
  'docs/policy.schema.json': `${JSON.stringify(
    {
      title: 'ce-fleet policy',
      ...z.toJSONSchema(policySchema(BUILT_IN), { target: 'draft-7' }),
      allowComments: true,
      allowTrailingCommas: true,
    },
    null,
    2,
  )}\n`,
};
