import { existsSync } from 'node:fs';
import type { Policy } from '../core/policy';
import { BUILT_IN } from '../rules/catalog';

export const DEFAULT_POLICY_FILE = 'ce-fleet.json';

export interface PolicyFlag {
  readonly policy?: string;
}

export async function policyFrom({ policy }: PolicyFlag): Promise<Policy> {
  if (policy === undefined && !existsSync(DEFAULT_POLICY_FILE)) return {};
  // zod takes longer to load than a large plan takes to check, so it loads only for a policy.
  const { loadPolicy } = await import('../terraform/policy-file');
  return loadPolicy(policy ?? DEFAULT_POLICY_FILE, BUILT_IN);
}
