import type { PinName } from '../../core/versions';
import type { XcClient } from '../api/client';
import { XcError } from '../api/http';
import { isInProgress, type LiveSite } from '../api/live-site';
import { statusOf } from '../status';
import { describeTarget, isReadyFor, stepsLeft, type UpgradeStep } from './steps';
import { askServer, downgradeRefusals, type SitePlan, type UpgradePlanOptions } from './plan';

export interface SiteProgress {
  readonly name: string;
  readonly outcome: 'queued' | 'running' | 'done' | 'refused' | 'timed-out';
  /** The step in hand and what the server says of it, in words. */
  readonly step: string;
  readonly phase: string;
  readonly startedAt?: number;
  readonly endedAt?: number;
}

export interface SiteUpgradeOptions extends UpgradePlanOptions {
  /**
   * Post a step again, once, if it had failed before this run or never began.
   * @default false
   */
  readonly retry?: boolean;
}

/** Reads in a row that must show no trace of a POST whose answer was lost, before it counts as never received. */
const READS_BEFORE_RESENDING = 5;
const MAX_SENDS = 3;
/** How long a requested step may sit idle before `retry` takes it for dropped. */
const STALLED_MS = 10 * 60_000;

interface Sending {
  sends: number;
  /** Set while it is not known whether the server has the request. */
  readsWithoutTrace?: number;
}

function describePhase(live: LiveSite, step: UpgradeStep): string {
  const { phase = 'no phase', installed, message } = live[step.pin];
  const { siteState = 'no state' } = live;
  if (!step.failed) return step.requested && isReadyFor(step, live) ? 'requested, not begun' : `${siteState}, ${phase}`;
  const where =
    siteState === 'ONLINE'
      ? `back ONLINE on its old ${step.pin === 'osVersion' ? 'OS' : `build ${installed}`}`
      : siteState;
  return `${where}, ${phase}${message ? ` (${message})` : ''}; the platform may still retry`;
}

/** Takes one site to its pins. All that it remembers is what it sent in this run. */
export class SiteUpgrade {
  progress: SiteProgress;
  readonly #sent = new Map<PinName, Sending>();
  #lastFailure = '';

  constructor(
    private readonly client: XcClient,
    readonly plan: SitePlan,
    private readonly options: SiteUpgradeOptions,
    private readonly onChange: (progress: SiteProgress) => void,
  ) {
    this.progress = {
      name: plan.site.name,
      outcome: 'queued',
      step: plan.steps.map(describeTarget).join(', '),
      phase: '',
    };
  }

  start(): void {
    this.progress = { ...this.progress, outcome: 'running', startedAt: this.client.clock.now() };
  }

  end(outcome: SiteProgress['outcome'], phase = this.progress.phase): void {
    this.#update({ outcome, phase, endedAt: this.client.clock.now() });
  }

  /** Looks once, and posts the next step if its time has come. */
  async advance(): Promise<void> {
    const { site } = this.plan;
    let live: LiveSite | undefined;
    try {
      live = await this.client.site(site.name);
    } catch (error) {
      if (!(error instanceof XcError && error.transient)) throw error;
      return this.#update({ phase: `cannot be read: ${error.message}` });
    }
    const { state, nextStep } = statusOf(site, live);
    if (!live || state === 'stuck') return this.end('refused', `It is ${state}. ${nextStep}`);

    const steps = stepsLeft(site, live);
    // A step that is already under way comes first, whichever it is.
    const step = steps.find(({ pin }) => isInProgress(live[pin])) ?? steps.find(({ failed }) => failed) ?? steps[0];
    if (!step) {
      if (state === 'steady') return this.end('done', 'on its pins');
      return this.#update({ phase: `${live.siteState ?? 'no state'}, waiting to be ONLINE` });
    }
    if (this.#isDue(step, live)) return this.#send(step, live);
    const requested = step.requested || this.#sent.has(step.pin);
    this.#update({ step: describeTarget(step), phase: describePhase(live, { ...step, requested }) });
  }

  #isDue(step: UpgradeStep, live: LiveSite): boolean {
    const sending = this.#sent.get(step.pin);
    if (sending) {
      if (step.requested) sending.readsWithoutTrace = undefined;
      if (sending.readsWithoutTrace === undefined) return false;
      sending.readsWithoutTrace = isReadyFor(step, live) ? sending.readsWithoutTrace + 1 : 0;
      return sending.readsWithoutTrace >= READS_BEFORE_RESENDING;
    }
    if (!step.requested) return isReadyFor(step, live);
    if (!this.options.retry) return false;
    if (step.failed) return this.plan.steps.some(({ pin, failed }) => pin === step.pin && failed);
    return isReadyFor(step, live) && this.client.clock.now() - (this.progress.startedAt ?? 0) >= STALLED_MS;
  }

  async #send(step: UpgradeStep, live: LiveSite): Promise<void> {
    // The plan may be hours old by now.
    const refusals = [
      ...downgradeRefusals(step, this.options),
      ...(await askServer(this.client, live, step, this.options)).refusals,
    ];
    const sending: Sending = { sends: (this.#sent.get(step.pin)?.sends ?? 0) + 1 };
    if (sending.sends > MAX_SENDS)
      refusals.push(`The request did not arrive in ${MAX_SENDS} tries: ${this.#lastFailure}`);
    if (refusals.length > 0) return this.end('refused', refusals.join(' '));

    this.#sent.set(step.pin, sending);
    try {
      await this.client.startUpgrade(live.name, step.pin, step.to);
      this.#update({ step: describeTarget(step), phase: 'posted' });
    } catch (error) {
      if (!(error instanceof XcError) || error.status === 401) throw error;
      if (!error.transient) return this.end('refused', error.message);
      sending.readsWithoutTrace = 0;
      this.#lastFailure = error.message;
      this.#update({
        step: describeTarget(step),
        phase: 'posted with no clear answer; reading the site to see if it arrived',
      });
    }
  }

  #update(change: Partial<SiteProgress>): void {
    const before = this.progress;
    this.progress = { ...before, ...change };
    const { outcome, step, phase } = this.progress;
    if (outcome !== before.outcome || step !== before.step || phase !== before.phase) this.onChange(this.progress);
  }
}
