import shipped from './matrix.json';
import { describePair, samePins, type Pins } from './versions';

export const OBSERVED_PLATFORMS = ['azure', 'aws', 'gcp'] as const;

/** A pair of versions on a disk: what a first install is asked to do. */
export interface Install extends Pins {
  readonly diskSizeGb: number;
  /**
   * What was seen on one cloud says nothing certain of another.
   * @default 'azure'
   */
  readonly platform?: 'azure' | 'aws' | 'gcp';
}

/** The outcome of one first install. */
export interface Observation extends Install {
  readonly result: 'installs' | 'fails';
  /** `YYYY-MM-DD`. */
  readonly date: string;
  readonly source: string;
  /** The image that the node booted. */
  readonly image?: string;
}

export interface Assessment {
  readonly verdict: 'installs' | 'fails' | 'untested';
  /** The observations behind the verdict, closest first. For `untested`, all that is known of the pair. */
  readonly evidence: readonly Observation[];
  /** The verdict as a sentence. */
  readonly summary: string;
  readonly hasHeadroom: boolean;
  /** The smallest disk with headroom for this pair. */
  readonly minimumDiskSizeGb: number;
  /** The smallest disk that has headroom, meets F5's minimum and, if any does, is known to install the pair. */
  readonly recommendedDiskSizeGb: number;
  /** Which disk to choose, as a sentence. */
  readonly advice: string;
}

/** The observations that ship with the library. */
export const MATRIX = Object.freeze(shipped.map((row) => Object.freeze(row))) as readonly Observation[];

export const VENDOR_MINIMUM = { diskSizeGb: 80, cpus: 8, memoryGb: 32 } as const;
export const DISK_FLOOR_GB = 40;
const HEADROOM_OVER_FAILURE = 1.25;

export function platformOf({ platform = 'azure' }: Pick<Install, 'platform'>): NonNullable<Install['platform']> {
  return platform;
}

/** What the observations say of one pair: failures largest first, successes smallest first. */
export function boundsOf(pins: Omit<Install, 'diskSizeGb'>, observations: readonly Observation[]) {
  const rows = observations
    .filter((row) => samePins(row, pins) && platformOf(row) === platformOf(pins))
    .sort((a, b) => a.diskSizeGb - b.diskSizeGb);
  const failures = rows.filter((row) => row.result === 'fails').reverse();
  const largestFailureGb = failures[0]?.diskSizeGb ?? 0;
  // A failure wins over a success that contradicts it, so that success vouches for nothing.
  const successes = rows.filter((row) => row.result === 'installs' && row.diskSizeGb > largestFailureGb);
  return { failures, successes, largestFailureGb };
}

export function assessInstall(install: Install, observations: readonly Observation[]): Assessment {
  const { diskSizeGb } = install;
  const { failures, successes, largestFailureGb } = boundsOf(install, observations);
  const minimumDiskSizeGb = Math.max(DISK_FLOOR_GB, Math.ceil(largestFailureGb * HEADROOM_OVER_FAILURE));
  const smallestSuccessGb = successes[0]?.diskSizeGb;
  const recommendedDiskSizeGb = Math.max(VENDOR_MINIMUM.diskSizeGb, minimumDiskSizeGb, smallestSuccessGb ?? 0);
  const reason = recommendedDiskSizeGb === VENDOR_MINIMUM.diskSizeGb ? " (F5's minimum)" : '';
  const seen = smallestSuccessGb
    ? `the smallest seen to install this pair is ${smallestSuccessGb} GB`
    : 'no disk has been seen to install this pair, so try it on a disposable site first';

  const answer = (verdict: Assessment['verdict'], says: string, evidence: Observation[]): Assessment => ({
    verdict,
    evidence,
    summary: `${describePair(install)} ${says} on a disk of ${diskSizeGb} GB`,
    hasHeadroom: diskSizeGb >= minimumDiskSizeGb,
    minimumDiskSizeGb,
    recommendedDiskSizeGb,
    advice: `use a disk of at least ${recommendedDiskSizeGb} GB${reason}; ${seen}`,
  });

  const failed = failures.filter((row) => row.diskSizeGb >= diskSizeGb).reverse();
  if (failed.length > 0) return answer('fails', 'does not install', failed);
  const installed = successes.filter((row) => row.diskSizeGb <= diskSizeGb).reverse();
  if (installed.length > 0) return answer('installs', 'installs', installed);
  return answer('untested', 'is untested', [...failures, ...successes]);
}

export function describeObservation({ result, diskSizeGb, date, image, source, platform }: Observation): string {
  const outcome = result === 'fails' ? 'failed' : 'installed';
  return `${outcome} on ${diskSizeGb} GB${platform ? ` on ${platform}` : ''}, ${date}, image ${image ?? 'not recorded'} (${source})`;
}

/** The advice without a size that the disk already has. */
export function adviceFor({ advice, recommendedDiskSizeGb }: Assessment, diskSizeGb: number): string {
  return diskSizeGb >= recommendedDiskSizeGb ? advice.replace(/^.*?; /, '') : advice;
}

export interface Merge {
  /** Those that were not known yet. */
  readonly added: readonly Observation[];
  readonly contradictions: readonly { readonly row: Observation; readonly against: Observation }[];
}

/** A failure contradicts a success of the same pair on that disk or a smaller one. */
export function mergeObservations(known: readonly Observation[], seen: readonly Observation[]): Merge {
  const merge = { added: [] as Observation[], contradictions: [] as { row: Observation; against: Observation }[] };
  for (const row of seen) {
    const alike = [...known, ...merge.added].filter(
      (each) => samePins(each, row) && platformOf(each) === platformOf(row),
    );
    if (alike.some(({ diskSizeGb, result }) => diskSizeGb === row.diskSizeGb && result === row.result)) continue;
    const against = alike.find(
      ({ diskSizeGb, result }) =>
        result !== row.result && (result === 'fails' ? diskSizeGb >= row.diskSizeGb : diskSizeGb <= row.diskSizeGb),
    );
    if (against) merge.contradictions.push({ row, against });
    merge.added.push(row);
  }
  return merge;
}
