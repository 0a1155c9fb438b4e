import { compareText } from './collections';
import { isRealDate } from './time';

/** The two versions that a site installs when it is created. */
export interface Pins {
  /** F5's software build, such as `crt-20260201-0179`. */
  readonly softwareVersion: string;
  /** The operating system, such as `9.2026.14`. */
  readonly osVersion: string;
}

export type PinName = keyof Pins;
export const PIN_NAMES = ['softwareVersion', 'osVersion'] as const;

// Both stay within the API's limit of 20 characters.
export const PIN_SHAPES: Record<PinName, RegExp> = {
  softwareVersion: /^(?:crt-(\d{8})-(\d{1,7})|(\d{8})-[0-9a-f]{7,11})$/,
  osVersion: /^(\d{1,2})\.(\d{4})\.(\d{1,6})$/,
};

export const PIN_ADVICE: Record<PinName, string> = {
  softwareVersion: 'name one exact build, such as "crt-20260201-0179"',
  osVersion: 'name one exact OS version, such as "9.2026.14"',
};

const IMAGE_VERSION = /^\d+\.\d+\.\d+$/;

/** Whether text leaves the choice of version to someone else: empty, `latest`, a range or a wildcard. */
export function isFloating(text: string): boolean {
  return !/^[a-z0-9][\w.-]*$/i.test(text) || /^(latest|default)$|[.-]x$/i.test(text);
}

export function hasImpossibleDate(version: string): boolean {
  const [, year, month, day] = /^(?:crt-)?(\d{4})(\d\d)(\d\d)-/.exec(version) ?? [];
  return year !== undefined && !isRealDate(`${year}-${month}-${day}`);
}

/** Why a value cannot be this pin, or nothing if it can. */
export function pinProblem(pin: PinName, value: unknown): string | undefined {
  if (value === undefined || value === null) return 'is missing, so the server would install the newest';
  if (typeof value !== 'string') return 'is not a string';
  if (PIN_SHAPES[pin].test(value)) return hasImpossibleDate(value) ? 'has a date that does not exist' : undefined;
  if (value.trim() === '') return 'is empty, so the server would install the newest';
  if (/[$%]\{/.test(value)) return 'is a Terraform variable or expression, which synth cannot check';
  if (isFloating(value)) return 'is not one exact version';
  if (PIN_SHAPES.osVersion.test(value)) return 'is an OS version';
  if (PIN_SHAPES.softwareVersion.test(value)) return 'is a software build';
  if (IMAGE_VERSION.test(value)) return 'looks like an image version';
  return `is not shaped like ${pin === 'osVersion' ? 'major.year.n' : 'crt-YYYYMMDD-N'}`;
}

/** The numbers that place a version in time. A build named by its commit has only a date. */
function ordinals(pin: PinName, version: string): number[] {
  return (PIN_SHAPES[pin].exec(version) ?? []).slice(1).filter(Boolean).map(Number);
}

/** Negative if `a` is older, positive if newer, and undefined where their names do not tell. */
export function compareVersions(pin: PinName, a: string, b: string): number | undefined {
  if (a === b) return 0;
  const [left, right] = [ordinals(pin, a), ordinals(pin, b)];
  return left.map((number, place) => number - (right[place] ?? number)).find((difference) => difference !== 0);
}

/** Distinct versions, oldest first. */
export function sortVersions(pin: PinName, versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort((a, b) => compareVersions(pin, a, b) ?? compareText(a, b));
}

export function samePins(a: Record<PinName, unknown>, b: Record<PinName, unknown>): boolean {
  return a.softwareVersion === b.softwareVersion && a.osVersion === b.osVersion;
}

export function describePair({ softwareVersion, osVersion }: Pins): string {
  return `${softwareVersion} with OS ${osVersion}`;
}
