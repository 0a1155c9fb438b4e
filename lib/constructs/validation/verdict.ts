import { AnnotationMetadataEntryType, TerraformStack, type StackAnnotation } from 'cdktf';
import { judge, unusedFinding, type Judgement } from '../../core/engine';
import { refuse } from '../../core/errors';
import { isFailing } from '../../core/findings';
import type { Acknowledgement } from '../../core/policy';
import { count, printable } from '../../core/text';
import { catalogWith } from '../../rules/catalog';
import { readConfiguration } from '../../terraform/configuration';
import { attachedTo, policyFor, rulesFor, stacksIn } from './attachments';
import { describeFinding } from './places';

const judgements = new WeakMap<TerraformStack, Judgement>();

/** Judges a stack's finished JSON, and refuses it if it has an error. */
export function validate(stack: TerraformStack, json: Record<string, unknown>): void {
  const judgement = judge(readConfiguration([json]), catalogWith(rulesFor(stack)), policyFor(stack));
  judgements.set(stack, judgement);
  const errors = judgement.findings.filter((finding) => isFailing(finding));
  if (errors.length === 0) return;
  // An acknowledgement that ran out or no longer fits may be the reason.
  const subjects = new Set(errors.map(({ subject }) => subject));
  const hints = [...judgement.findings, ...judgement.unused.map(unusedFinding)].filter(
    ({ rule, subject }) => rule.startsWith('policy/') && subjects.has(subject),
  );
  const heading = `Stack ${printable(stack.node.path)} has ${count(errors.length, 'error')}, so it was not written.`;
  refuse([heading, ...[...errors, ...hints].map((finding) => describeFinding(stack, finding))].join('\n\n'));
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

export function annotationsOf(stack: TerraformStack): StackAnnotation[] {
  const findings = [...(judgements.get(stack)?.findings ?? []), ...unusedAfter(stack).map(unusedFinding)];
  return findings.map((finding) => ({
    constructPath: finding.constructPath ?? stack.node.path,
    level: finding.acknowledged ? AnnotationMetadataEntryType.INFO : AnnotationMetadataEntryType.WARN,
    message: describeFinding(stack, finding),
  }));
}
