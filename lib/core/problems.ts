import { z } from 'zod';
import { isRecord } from './collections';
import { printable, show, suggest } from './text';
import { PIN_ADVICE, PIN_SHAPES, pinProblem, type PinName } from './versions';

/** One thing wrong with a user's input, in the user's terms. */
export interface Problem {
  readonly path: readonly PropertyKey[];
  /** The value as it may be shown; absent for a missing or secret one. */
  readonly value?: string;
  readonly complaint: string;
  readonly fix: string;
  readonly evidence?: readonly string[];
}

export function problem(path: PropertyKey[], value: unknown, complaint: string, fix: string): Problem {
  return { path, value: value === undefined ? undefined : show(value), complaint, fix };
}

type Explanation = Pick<Problem, 'complaint' | 'fix' | 'value'>;

/** A schema whose every refusal is worded by `explain`. */
export function explained<T>(explain: (value: unknown) => Explanation | undefined): z.ZodType<T> {
  return z.custom<T>().check(({ value, issues }) => {
    const params = explain(value);
    if (params) issues.push({ code: 'custom', input: value, params });
  });
}

/** An object that refuses keys it does not know, and suggests the nearest one. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? keys.join(' ') : `use an object with ${keys.join(', ')}`),
  });
}

export function oneOf<const T extends readonly [string, ...string[]]>(choices: T) {
  return z.enum(choices, { error: `use ${choices.map(show).join(' or ')}` });
}

function explainedPin(pin: PinName) {
  return explained<string>((value) => {
    const complaint = pinProblem(pin, value);
    return complaint === undefined ? undefined : { complaint, fix: PIN_ADVICE[pin] };
  }).meta({ type: 'string', pattern: PIN_SHAPES[pin].source });
}

export const explainedPins = { softwareVersion: explainedPin('softwareVersion'), osVersion: explainedPin('osVersion') };

/** Words zod's issues. By convention a schema's error text is its fix. */
export function problemsIn(schema: z.ZodType, input: unknown): Problem[] {
  return (schema.safeParse(input).error?.issues ?? []).flatMap((issue): Problem[] => {
    const { path, message } = issue;
    if (issue.code === 'unrecognized_keys') {
      const known = message.split(' ').filter(Boolean);
      return issue.keys.map((key) => ({ path: [...path, key], complaint: 'is not known', fix: suggest(key, known) }));
    }
    const found = path.reduce<unknown>((parent, key) => (parent as Record<PropertyKey, unknown> | null)?.[key], input);
    const value = found === undefined ? undefined : show(found);
    const complaint = found === undefined ? 'is missing' : 'is not valid';
    const own = issue.code === 'custom' && isRecord(issue.params) ? issue.params : {};
    return [{ path, value, complaint, fix: message, ...own }];
  });
}

export function describeProblem({ path, value, complaint, fix, evidence = [] }: Problem, indent: string): string {
  const place = z.core.toDotPath(path) || 'the input';
  return [
    `${place}${value === undefined ? '' : ` = ${value}`} ${complaint}`,
    ...evidence.map((line) => `  evidence: ${line}`),
    `  fix: ${fix}`,
  ]
    .map((line) => indent + printable(line))
    .join('\n');
}
