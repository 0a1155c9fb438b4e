import { listed } from '../../core/text';
import { compareVersions } from '../../core/versions';
import type { PinnedSite } from '../../fleet/targets';
import type { XcClient } from '../api/client';
import { XcError } from '../api/http';
import type { LiveSite } from '../api/live-site';
import { statusOf, type SiteState } from '../status';
import { describeStep, stepsLeft, type UpgradeStep } from './steps';

export interface UpgradePlanOptions {
  /** @default false */
  readonly allowDowngrade?: boolean;
  /**
   * Go on although the server's allowed versions or pre-check say no.
   * @default false
   */
  readonly ignorePrechecks?: boolean;
}

export interface Objections {
  /** Why the upgrade must not start. */
  readonly refusals: readonly string[];
  readonly notes: readonly string[];
}

export interface SitePlan extends Objections {
  readonly site: PinnedSite;
  readonly state: SiteState;
  readonly steps: readonly UpgradeStep[];
}

/** Asks the server about a software step. It has no such calls for the OS. */
export async function askServer(
  client: XcClient,
  live: LiveSite,
  step: UpgradeStep,
  options: UpgradePlanOptions,
): Promise<Objections> {
  const objections: string[] = [];
  const notes: string[] = [];
  if (step.pin !== 'softwareVersion') return { refusals: objections, notes };

  const ask = (what: string, call: () => Promise<void>) =>
    call().catch((error: unknown) => {
      if (!(error instanceof XcError) || error.status === 401) throw error;
      if (error.status === 400 || error.status === 409 || error.status === 412) objections.push(error.message);
      else
        notes.push(`The server's ${what} is not available (${error.status ?? 'no answer'}), so going on without it.`);
    });
  const current = { softwareVersion: live.softwareVersion.installed ?? '', osVersion: live.osVersion.installed ?? '' };
  await ask('list of allowed versions', async () => {
    const allowed = await client.allowedSoftware(current);
    if (!allowed.includes(step.to))
      objections.push(`The server does not allow ${describeStep(step)}. It allows ${listed(allowed) || 'none'}.`);
  });
  await ask('pre-check', async () => {
    for (const { item, passed, status, reason } of await client.preChecks(live.name, step.to)) {
      if (status !== 'CHECKLIST_PASSED')
        (passed ? notes : objections).push(`Pre-check "${item}" says ${status}${reason && `: ${reason}`}.`);
    }
  });
  if (options.ignorePrechecks)
    return { refusals: [], notes: [...notes, ...objections.map((text) => `Ignored: ${text}`)] };
  return { refusals: objections.map((text) => `${text} Pass --ignore-prechecks to go on regardless.`), notes };
}

export function downgradeRefusals(step: UpgradeStep, { allowDowngrade }: UpgradePlanOptions): string[] {
  if (allowDowngrade || step.from === undefined) return [];
  const order = compareVersions(step.pin, step.to, step.from);
  if (order !== undefined && order >= 0) return [];
  return [
    `Moving ${describeStep(step)} ${order ? 'is' : 'may be'} a downgrade. Pin what the site runs, or pass --allow-downgrade.`,
  ];
}

async function planSite(
  client: XcClient,
  site: PinnedSite,
  live: LiveSite | undefined,
  options: UpgradePlanOptions,
): Promise<SitePlan> {
  const { state, nextStep } = statusOf(site, live);
  const steps = live ? stepsLeft(site, live) : [];
  // A node that reboots in the middle of a step can report almost any state.
  const isMidStep = steps.some(({ requested }) => requested) && live?.softwareVersion.installed !== undefined;
  const isRunning = ['steady', 'drifted', 'upgrading', 'retrying'].includes(state) || isMidStep;
  if (!live || !isRunning)
    return { site, state, steps: [], refusals: [`It is ${state}, so it cannot be upgraded. ${nextStep}`], notes: [] };

  const refusals: string[] = [];
  const notes = site.softwareVersion && site.osVersion ? [] : ['It lacks a pin, and that version is left as it is.'];
  for (const step of steps.filter(({ requested }) => !requested)) {
    const answer = await askServer(client, live, step, options);
    refusals.push(...downgradeRefusals(step, options), ...answer.refusals);
    notes.push(...answer.notes);
    const { offered } = live[step.pin];
    if (step.pin === 'osVersion' && offered && offered !== step.to)
      notes.push(`The OS on offer is ${offered}; the server may refuse ${step.to}.`);
  }
  return { site, state, steps, refusals, notes };
}

/** Works out each site's steps, and whether they may start. It changes nothing. */
export async function planUpgrade(
  client: XcClient,
  sites: readonly PinnedSite[],
  options: UpgradePlanOptions = {},
): Promise<SitePlan[]> {
  const live = await client.sites(sites.map(({ name }) => name));
  const plans: SitePlan[] = [];
  for (const site of sites) plans.push(await planSite(client, site, live.get(site.name), options));
  return plans;
}
