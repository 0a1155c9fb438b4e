import { App, TerraformStack } from 'cdktf';
import type { Policy } from '../core/policy';
import { parsePolicy } from '../core/policy-schema';
import type { Rule } from '../core/rule';
import { catalogWith } from '../rules/catalog';
import { beforeSynth } from './cdktf/internals';
import { attachedTo, rulesFor, stacksIn } from './validation/attachments';
import { guardStack } from './validation/watch';

export interface CeValidatorOptions {
  /**
   * Your own rules, run after the built-in ones.
   * @default - none
   */
  readonly rules?: readonly Rule[];
}

/** Every `CeSite` and `CeNode` validates its stack. Use this for a policy, or for stacks that hold neither. */
export const CeValidator = {
  /** On an app it covers every stack, also those made later. A stack's policy adds to its app's. */
  attach(scope: App | TerraformStack, policy: Policy = {}, options: CeValidatorOptions = {}): void {
    const target = App.isApp(scope) ? scope : TerraformStack.of(scope);
    const rules = options.rules ?? [];
    attachedTo(target).policies.push(parsePolicy(policy, catalogWith([...rulesFor(target), ...rules])));
    attachedTo(target).rules.push(...rules);
    if (TerraformStack.isStack(target)) return guardStack(target);
    const guardAll = () => stacksIn(target).forEach((stack) => guardStack(stack));
    guardAll();
    beforeSynth(target, guardAll);
  },
};
