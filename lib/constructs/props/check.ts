import { TerraformStack, Token } from 'cdktf';
import type { Construct } from 'constructs';
import type { z } from 'zod';
import { groupBy, memoized, recordOf } from '../../core/collections';
import { refuse } from '../../core/errors';
import { describeProblem, problemsIn, type Problem } from '../../core/problems';
import { count, listed, printable, show } from '../../core/text';
import { captureCallSite, describePlace } from '../call-site';
import { nodeName } from '../names';
import { nodeLimits, siteLimits } from './limits';
import { imageSchemaFor, nodeSchema, siteSchema } from './shapes';

/** Props to check, and the construct path that they are meant for. */
export interface Candidate {
  readonly kind: 'site' | 'node';
  readonly path: string;
  readonly props: unknown;
}

/** A problem, and the site, node or fleet that has it. */
export interface OwnedProblem {
  readonly owner: string;
  readonly problem: Problem;
}

/** The construct path that holds each `site NAME` and `node NAME` of a stack. */
const namesIn = memoized<TerraformStack, Map<string, string>>(() => new Map());

export function pathOf(scope: Construct, id: string): string {
  return [scope.node.path, id].filter(Boolean).join('/');
}

function shapeProblems(schema: z.ZodType, props: unknown): Problem[] {
  const { image } = recordOf(props);
  const ofImage = problemsIn(imageSchemaFor(image), image).map((each) => ({ ...each, path: ['image', ...each.path] }));
  return [...problemsIn(schema, props), ...ofImage];
}

function namesClaimedBy(kind: Candidate['kind'], { name, nodeCount = 1 }: Record<string, unknown>): string[] {
  if (typeof name !== 'string') return [];
  if (kind === 'node') return [`node ${name}`];
  return [`site ${name}`, ...Array.from({ length: Number(nodeCount) }, (_, index) => `node ${nodeName(name, index)}`)];
}

function problemsOf(
  { kind, path, props }: Candidate,
  taken: ReadonlyMap<string, string>,
  claimed: Map<string, string>,
): Problem[] {
  const problems = shapeProblems(kind === 'site' ? siteSchema : nodeSchema, props);
  const malformed = new Set(problems.map((problem) => problem.path[0]));
  const valid = Object.fromEntries(Object.entries(recordOf(props)).filter(([key]) => !malformed.has(key)));
  problems.push(...(kind === 'site' ? siteLimits : nodeLimits)(valid, malformed));

  const names = namesClaimedBy(kind, valid);
  const duplicate = names.find((name) => taken.has(name) || claimed.has(name));
  if (duplicate) {
    const complaint = `is a duplicate: ${taken.get(duplicate) ?? claimed.get(duplicate)} already has the ${duplicate}`;
    problems.push({ path: ['name'], value: show(valid.name), complaint, fix: 'give every site and node its own name' });
  }
  for (const name of names) if (!claimed.has(name)) claimed.set(name, path);
  return problems;
}

/** CDKTF's placeholders mean nothing to a reader. */
function withoutPlaceholder(problem: Problem): Problem {
  const { value = '' } = problem;
  return value.includes('TfToken[') || Token.isUnresolved(Number(value))
    ? { ...problem, value: '(a reference)' }
    : problem;
}

function report(heading: string, problems: readonly OwnedProblem[]): string {
  // A mistake in a fleet's defaults is the same mistake in every site.
  const alike = groupBy(problems, ({ problem }) => describeProblem(withoutPlaceholder(problem), '    '));
  const byOwners = groupBy(alike, ([, group]) => listed(group.map(({ owner }) => printable(owner))));
  const sections = Array.from(byOwners, ([owners, texts]) => [`  ${owners}`, ...texts.map(([text]) => text)]);
  return [`${heading} has ${count(alike.size, 'problem')}:`, ...sections.flat()].join('\n');
}

/** Refuses with every problem at once, or reserves the candidates' names in their stack. */
export function checkProps(
  scope: Construct,
  id: string,
  candidates: readonly Candidate[],
  found: readonly OwnedProblem[] = [],
): void {
  const taken = namesIn(TerraformStack.of(scope));
  const claimed = new Map<string, string>();
  const problems = candidates.flatMap((candidate) => {
    const { name } = recordOf(candidate.props);
    const label =
      typeof name === 'string' && name && !Token.isUnresolved(name) ? name.slice(0, 80) : `at ${candidate.path}`;
    return problemsOf(candidate, taken, claimed).map((problem) => ({ owner: `${candidate.kind} ${label}`, problem }));
  });
  if (found.length + problems.length > 0) {
    refuse(report(describePlace(pathOf(scope, id), captureCallSite()), [...found, ...problems]));
  }
  for (const [name, path] of claimed) taken.set(name, path);
}
