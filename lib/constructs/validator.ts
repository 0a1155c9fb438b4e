import { AnnotationMetadataEntryType, App, TerraformStack, type StackAnnotation } from 'cdktf';
import type { IConstruct } from 'constructs';
import { memoized } from '../core/collections';
import { judge, unusedFinding, type Judgement } from '../core/engine';
import { refuse } from '../core/errors';
import { findingDetails, isFailing, type Finding } from '../core/findings';
import { resolvePolicy, type Acknowledgement, type Policy } from '../core/policy';
import { parsePolicy } from '../core/policy-schema';
import type { Rule } from '../core/rule';
import { count, printable } from '../core/text';
import { catalogWith } from '../rules/catalog';
import { readConfiguration } from '../terraform/configuration';
import { captureCallSite, describePlace, type CallSite } from './call-site';
import { beforeSynth, generatedCallSite, hookStack } from './cdktf-internals';

export interface CeValidatorOptions {
  /**
   * Your own rules, run after the built-in ones.
   * @default - none
   */
  readonly rules?: readonly Rule[];
}

/** What has been attached to one app or stack. */
const attachedTo = memoized<IConstruct, { policies: Policy[]; rules: Rule[] }>(() => ({ policies: [], rules: [] }));
const judgements = new WeakMap<TerraformStack, Judgement>();
const callSites = new WeakMap<IConstruct, CallSite>();

function rulesFor(scope: IConstruct): Rule[] {
  return scope.node.scopes.flatMap((each) => attachedTo(each).rules);
}

function stacksIn(scope: IConstruct): TerraformStack[] {
  return scope.node.children.flatMap((child) => (TerraformStack.isStack(child) ? [child] : stacksIn(child)));
}

/** The construct that the user wrote, for a finding about one of its resources. */
function placeOf(stack: TerraformStack, { constructPath = stack.node.path }: Finding): string {
  let construct: IConstruct | undefined = stack.node.root;
  for (const id of constructPath.split('/')) {
    construct = construct?.node.tryFindChild(id);
    if (construct && callSites.has(construct)) return describePlace(construct.node.path, callSites.get(construct));
  }
  return describePlace(constructPath, construct && generatedCallSite(construct));
}

function describe(stack: TerraformStack, finding: Finding): string {
  const heading = `${finding.severity} ${finding.rule}  ${printable(finding.subject)}  at ${placeOf(stack, finding)}`;
  return [heading, ...findingDetails(finding).map((line) => `  ${line}`)].join('\n');
}

function validate(stack: TerraformStack, json: Record<string, unknown>): void {
  const policy = resolvePolicy(...stack.node.scopes.flatMap((scope) => attachedTo(scope).policies));
  const judgement = judge(readConfiguration([json]), catalogWith(rulesFor(stack)), policy);
  judgements.set(stack, judgement);
  const errors = judgement.findings.filter((finding) => isFailing(finding));
  if (errors.length === 0) return;
  // An acknowledgement that ran out or no longer fits may be the reason.
  const subjects = new Set(errors.map(({ subject }) => subject));
  const hints = [...judgement.findings, ...judgement.unused.map(unusedFinding)].filter(
    ({ rule, subject }) => rule.startsWith('policy/') && subjects.has(subject),
  );
  const heading = `Stack ${printable(stack.node.path)} has ${count(errors.length, 'error')}, so it was not written.`;
  refuse([heading, ...[...errors, ...hints].map((finding) => describe(stack, finding))].join('\n\n'));
}

/** An app's acknowledgement is unused only if no stack uses it, which the last stack can tell. */
function unusedAfter(stack: TerraformStack): Acknowledgement[] {
  const unused = judgements.get(stack)?.unused ?? [];
  if (unused.length === 0) return [];
  const own = new Set(attachedTo(stack).policies.flatMap((policy) => policy.acknowledge ?? []));
  const stacks = stacksIn(stack.node.root);
  const isUnusedInApp = (entry: Acknowledgement) =>
    stacks.every((each) => judgements.get(each)?.unused.includes(entry));
  return unused.filter((entry) => own.has(entry) || (stack === stacks.at(-1) && isUnusedInApp(entry)));
}

function annotationsOf(stack: TerraformStack): StackAnnotation[] {
  const findings = [...(judgements.get(stack)?.findings ?? []), ...unusedAfter(stack).map(unusedFinding)];
  return findings.map((finding) => ({
    constructPath: finding.constructPath ?? stack.node.path,
    level: finding.acknowledged ? AnnotationMetadataEntryType.INFO : AnnotationMetadataEntryType.WARN,
    message: describe(stack, finding),
  }));
}

const guard = memoized((stack: TerraformStack): void =>
  hookStack(stack, {
    rendered: (json) => validate(stack, json),
    annotations: () => annotationsOf(stack),
    refuseHcl: () =>
      refuse(
        `Stack ${printable(stack.node.path)} cannot be written as HCL: CDKTF's HCL output drops overrides and ` +
          'garbles lifecycle rules, so it would not be what was checked. Synthesize without --hcl or hclOutput.',
      ),
  }),
);

/** @internal Makes a construct's stack validate itself, and notes the user's line for findings. */
export function watch(construct: IConstruct): void {
  const { scope } = construct.node;
  if (scope && callSites.has(scope)) return;
  callSites.set(construct, captureCallSite());
  guard(TerraformStack.of(construct));
}

/** Every `CeSite` and `CeNode` validates its stack. Use this for a policy, or for stacks that hold neither. */
export const CeValidator = {
  /** On an app it covers every stack, also those made later. A stack's policy adds to its app's. */
  attach(scope: App | TerraformStack, policy: Policy = {}, options: CeValidatorOptions = {}): void {
    const target = App.isApp(scope) ? scope : TerraformStack.of(scope);
    const rules = options.rules ?? [];
    attachedTo(target).policies.push(parsePolicy(policy, catalogWith([...rulesFor(target), ...rules])));
    attachedTo(target).rules.push(...rules);
    if (TerraformStack.isStack(target)) return guard(target);
    const guardAll = () => stacksIn(target).forEach((stack) => guard(stack));
    guardAll();
    beforeSynth(target, guardAll);
  },
};
