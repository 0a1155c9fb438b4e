import { refuse } from '../../core/errors';
import type { XcClient } from '../api/client';
import { DEFAULT_POLL_SECONDS, DEFAULT_TIMEOUT_SECONDS } from '../clock';
import { SiteUpgrade, type SiteProgress, type SiteUpgradeOptions } from './site-upgrade';
import type { SitePlan } from './plan';

export interface RolloutOptions extends SiteUpgradeOptions {
  /**
   * Sites at a time, after the canary.
   * @default 1
   */
  readonly parallel?: number;
  /** @default 30 */
  readonly pollSeconds?: number;
  /**
   * For each site, from its start.
   * @default 21600
   */
  readonly timeoutSeconds?: number;
  /** Called whenever a site's step, phase or outcome changes. */
  readonly onChange?: (site: SiteProgress) => void;
}

export interface RolloutResult {
  /** After `timed-out` the outcome is still open, and the same rollout carries on. */
  readonly outcome: 'done' | 'refused' | 'timed-out';
  /** The sites that were not on their pins at the start. */
  readonly sites: readonly SiteProgress[];
}

export function needsWork({ steps, state }: SitePlan): boolean {
  return steps.length > 0 || state !== 'steady';
}

function isUnderWay({ steps, state }: SitePlan): boolean {
  return steps.some(({ requested }) => requested) || (steps.length === 0 && state !== 'steady');
}

/** Carries out the plans of `planUpgrade`, in their order. The first site that needs work goes alone. */
export async function runUpgrade(
  client: XcClient,
  plans: readonly SitePlan[],
  options: RolloutOptions = {},
): Promise<RolloutResult> {
  const { parallel = 1, pollSeconds = DEFAULT_POLL_SECONDS, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = options;
  if (!(parallel >= 1 && pollSeconds > 0 && timeoutSeconds > 0))
    refuse('parallel must be at least 1, and pollSeconds and timeoutSeconds above 0.');
  const { clock } = client;
  const sites = plans
    .filter(needsWork)
    .map((plan) => new SiteUpgrade(client, plan, options, options.onChange ?? (() => undefined)));
  const having = (outcome: SiteProgress['outcome']) => sites.filter(({ progress }) => progress.outcome === outcome);
  const isStopped = () => having('refused').length + having('timed-out').length > 0;
  const timeLeft = ({ progress }: SiteUpgrade) => (progress.startedAt ?? 0) + timeoutSeconds * 1000 - clock.now();
  const look = async (site: SiteUpgrade) => {
    await site.advance();
    if (site.progress.outcome === 'running' && timeLeft(site) <= 0) site.end('timed-out');
  };

  for (const site of sites) if (site.plan.refusals.length > 0) site.end('refused', site.plan.refusals.join(' '));
  // What an earlier run began holds its place, so a restart never has more sites in flight than it may.
  if (!isStopped()) for (const site of sites) if (isUnderWay(site.plan)) site.start();

  for (;;) {
    for (const site of having('running')) await look(site);
    for (const site of having('queued')) {
      const running = having('running');
      const room = sites[0]?.progress.outcome === 'done' ? parallel : 1;
      if (isStopped() || running.length >= room || running.some((each) => timeLeft(each) <= 0)) break;
      site.start();
      await look(site);
    }
    const running = having('running');
    if (running.length === 0) break;
    await clock.sleep(Math.max(0, Math.min(pollSeconds * 1000, ...running.map(timeLeft))));
  }

  const outcome = having('refused').length > 0 ? 'refused' : isStopped() ? 'timed-out' : 'done';
  return { outcome, sites: sites.map(({ progress }) => progress) };
}
