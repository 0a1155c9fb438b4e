import { TerraformStack } from 'cdktf';
import type { IConstruct } from 'constructs';
import { memoized } from '../../core/collections';
import { resolvePolicy, type Policy, type ResolvedPolicy } from '../../core/policy';
import type { Rule } from '../../core/rule';

/** What has been attached to one app or stack. */
export const attachedTo = memoized<IConstruct, { policies: Policy[]; rules: Rule[] }>(() => ({
  policies: [],
  rules: [],
}));

export function rulesFor(scope: IConstruct): Rule[] {
  return scope.node.scopes.flatMap((each) => attachedTo(each).rules);
}

export function policyFor(scope: IConstruct): ResolvedPolicy {
  return resolvePolicy(...scope.node.scopes.flatMap((each) => attachedTo(each).policies));
}

export function stacksIn(scope: IConstruct): TerraformStack[] {
  return scope.node.children.flatMap((child) => (TerraformStack.isStack(child) ? [child] : stacksIn(child)));
}
