import { PIN_NAMES, type PinName, type Pins } from '../core/versions';
import type { PinnedSite } from '../fleet/targets';
import type { XcClient } from './api/client';
import { XcError } from './api/http';
import { COMPLETED, FAILED, isInProgress, type LiveSite } from './api/live-site';

export type SiteState =
  'steady' | 'drifted' | 'waiting' | 'installing' | 'stuck' | 'upgrading' | 'retrying' | 'unhealthy' | 'missing';

export interface SiteStatus {
  readonly name: string;
  readonly state: SiteState;
  readonly pinned: Partial<Pins>;
  readonly installed: Partial<Pins>;
  readonly offered: Partial<Pins>;
  /** When the installed build expires, if F5 says. */
  readonly expires?: string;
  /** F5's own word for the state, and its message about a failed phase. */
  readonly siteState?: string;
  readonly message?: string;
  readonly nextStep: string;
}

const WAITING = new Set<unknown>(['WAITING_FOR_REGISTRATION', 'WAITINGNODES']);

export function stateOf(pinned: PinnedSite, live: LiveSite | undefined): SiteState {
  if (!live) return 'missing';
  const { siteState } = live;
  const versions = PIN_NAMES.map((pin) => live[pin]);
  if (versions.some(({ conflicting }) => conflicting)) return 'unhealthy';
  // The same failed phase is final at first install and passing in an upgrade. Only an earlier install tells which.
  const hasRun = live.softwareVersion.installed !== undefined;
  if (versions.some(({ phase }) => phase === FAILED)) return hasRun || siteState === 'ONLINE' ? 'retrying' : 'stuck';
  if (WAITING.has(siteState)) return 'waiting';
  if (siteState === 'PROVISIONING') return 'installing';
  if (siteState !== 'ONLINE' && siteState !== 'UPGRADING') return 'unhealthy';
  if (siteState === 'UPGRADING' || versions.some(isInProgress)) return hasRun ? 'upgrading' : 'installing';
  if (versions.some(({ installed, phase }) => installed === undefined || phase !== COMPLETED)) return 'unhealthy';
  return PIN_NAMES.some((pin) => pinned[pin] !== undefined && pinned[pin] !== live[pin].installed)
    ? 'drifted'
    : 'steady';
}

const NEXT_STEPS: Record<SiteState, string> = {
  steady: 'Nothing to do.',
  drifted: 'It does not run its pins, and a rebuild would return to them. Run "ce-fleet upgrade", or pin what it runs.',
  waiting:
    'Its nodes have not registered yet. If that lasts, the token may have expired (24 hours): check egress, then raise generation.',
  installing: 'Wait: the first install is running.',
  stuck: 'The first install failed and will not retry. Rebuild it with a larger disk and a new generation.',
  upgrading: 'Wait: an upgrade can take hours.',
  retrying: 'Wait: an upgrade phase failed, and the platform retries by itself. Do not rebuild.',
  unhealthy: 'Look at the site in the F5 Console, and at its VMs.',
  missing: 'The tenant has no such site. Apply the stack, or check XC_API_URL.',
};

function nextStepOf(state: SiteState, pinned: PinnedSite, live: LiveSite | undefined): string {
  const step = NEXT_STEPS[state];
  if (state === 'steady' && PIN_NAMES.some((pin) => !pinned[pin]))
    return 'Pin both versions: a rebuild would install the newest.';
  if (state === 'retrying' && live?.siteState === 'ONLINE')
    return `${step} If it stays so, run "ce-fleet upgrade --retry".`;
  if (state !== 'unhealthy') return step;
  return `${live?.siteState === 'ONLINE' ? 'It is ONLINE, but does not clearly report its versions.' : `F5 reports ${live?.siteState ?? 'no state'}.`} ${step}`;
}

export function statusOf(pinned: PinnedSite, live: LiveSite | undefined): SiteStatus {
  const state = stateOf(pinned, live);
  const both = (read: (pin: PinName) => string | undefined) => ({
    softwareVersion: read('softwareVersion'),
    osVersion: read('osVersion'),
  });
  return {
    name: pinned.name,
    state,
    pinned: both((pin) => pinned[pin]),
    installed: both((pin) => live?.[pin].installed),
    offered: both((pin) => live?.[pin].offered),
    expires: live?.softwareVersion.expires,
    siteState: live?.siteState,
    message: PIN_NAMES.map((pin) => live?.[pin]).find((version) => version?.phase === FAILED)?.message,
    nextStep: nextStepOf(state, pinned, live),
  };
}

/** Pinned against running, for a whole fleet, in one call. */
export async function fleetStatus(client: XcClient, sites: readonly PinnedSite[]): Promise<SiteStatus[]> {
  const live = await client.sites(sites.map(({ name }) => name));
  return sites.map((site) => statusOf(site, live.get(site.name)));
}

export interface WaitOptions {
  readonly pollSeconds: number;
  readonly timeoutSeconds: number;
  readonly onStatus?: (sites: readonly SiteStatus[]) => void;
  readonly onReadError?: (error: XcError) => void;
}

export interface WaitResult {
  readonly outcome: 'steady' | 'stuck' | 'timed-out';
  readonly sites: readonly SiteStatus[];
}

/** Polls until every site is steady or one is stuck. Once the tenant has answered, an outage is waited out. */
export async function waitUntilSteady(
  client: XcClient,
  pinned: readonly PinnedSite[],
  options: WaitOptions,
): Promise<WaitResult> {
  const { clock } = client;
  const deadline = clock.now() + options.timeoutSeconds * 1000;
  let sites = await fleetStatus(client, pinned);
  for (;;) {
    options.onStatus?.(sites);
    if (sites.some(({ state }) => state === 'stuck')) return { outcome: 'stuck', sites };
    if (sites.every(({ state }) => state === 'steady')) return { outcome: 'steady', sites };
    if (clock.now() >= deadline) return { outcome: 'timed-out', sites };
    await clock.sleep(Math.min(options.pollSeconds * 1000, deadline - clock.now()));
    try {
      sites = await fleetStatus(client, pinned);
    } catch (error) {
      if (!(error instanceof XcError && error.transient)) throw error;
      options.onReadError?.(error);
    }
  }
}

/** What each site runs, or why that cannot be taken for its pins. */
export async function runningPins(client: XcClient, names: readonly string[]): Promise<Map<string, Pins | string>> {
  const sites = await fleetStatus(
    client,
    names.map((name) => ({ name })),
  );
  return new Map<string, Pins | string>(
    sites.map(({ name, state, installed: { softwareVersion, osVersion } }) => {
      if (state === 'steady' && softwareVersion && osVersion) return [name, { softwareVersion, osVersion }];
      const why =
        state === 'missing'
          ? 'the tenant has no such site. Check XC_API_URL'
          : `it is ${state}, so what it runs is not settled. Try again when "ce-fleet status" shows it online`;
      return [name, why];
    }),
  );
}
