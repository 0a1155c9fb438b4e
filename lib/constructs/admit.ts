import { TerraformStack } from 'cdktf';
import type { Construct } from 'constructs';
import { memoized } from '../core/collections';
import { refuse } from '../core/errors';
import { checkCandidates, describeProblems, type Candidate, type OwnedProblem } from '../spec/check';
import { captureCallSite, describePlace } from './cdktf/call-site';

/** The construct path that holds each name of a stack. */
const namesIn = memoized<TerraformStack, Map<string, string>>(() => new Map());

export function pathOf(scope: Construct, id: string): string {
  return [scope.node.path, id].filter(Boolean).join('/');
}

/** Refuses with every problem at once, and the user's line. */
export function refuseAny(path: string, problems: readonly OwnedProblem[]): void {
  if (problems.length > 0) refuse(describeProblems(describePlace(path, captureCallSite()), problems));
}

/** Checks props before their construct is made, and reserves their names in the stack. */
export function admit(
  scope: Construct,
  id: string,
  candidates: readonly Candidate[],
  found: readonly OwnedProblem[] = [],
): void {
  const taken = namesIn(TerraformStack.of(scope));
  refuseAny(pathOf(scope, id), [...found, ...checkCandidates(candidates, found.length > 0 ? new Map(taken) : taken)]);
}
