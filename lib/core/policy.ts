import { MATRIX, type Observation } from './matrix';

export type Severity = 'error' | 'warning';

/** Accepts one rule's findings on one subject. They stay in the report. */
export interface Acknowledgement {
  readonly rule: string;
  /** The site's name, a resource address where there is no site, or `plan`. */
  readonly subject: string;
  readonly reason: string;
  /** The last day on which it holds, as `YYYY-MM-DD` in UTC. */
  readonly expires?: string;
  /** Holds only while the site has this generation. */
  readonly generation?: number;
}

export interface Policy {
  /** Your own first installs, added to the shipped matrix. */
  readonly observations?: readonly Observation[];
  readonly acknowledge?: readonly Acknowledgement[];
  readonly severity?: Readonly<Record<string, Severity>>;
  /** @default 1 */
  readonly maxDisruptedSites?: number;
  /** The opt-in rule packs to run, each with its options. */
  readonly packs?: Readonly<Record<string, Readonly<Record<string, string>>>>;
}

/** A policy with its defaults filled in. Its observations include the shipped matrix. */
export type ResolvedPolicy = Required<Policy>;

/** Lists add up; for anything else the later policy wins. */
export function resolvePolicy(...policies: Policy[]): ResolvedPolicy {
  return policies.reduce<ResolvedPolicy>(
    (merged, policy) => ({
      observations: [...merged.observations, ...(policy.observations ?? [])],
      acknowledge: [...merged.acknowledge, ...(policy.acknowledge ?? [])],
      severity: { ...merged.severity, ...policy.severity },
      maxDisruptedSites: policy.maxDisruptedSites ?? merged.maxDisruptedSites,
      packs: { ...merged.packs, ...policy.packs },
    }),
    { observations: MATRIX, acknowledge: [], severity: {}, maxDisruptedSites: 1, packs: {} },
  );
}
