import { resolvePolicy } from '../../core/policy';
import { count, listed, printable } from '../../core/text';
import { rebuildAdvice, targetsIn } from '../../fleet/targets';
import { loadSnapshot } from '../../terraform/load';
import type { XcClient } from '../../xc/api/client';
import { planUpgrade, type SitePlan } from '../../xc/rollout/plan';
import { needsWork, runUpgrade, type RolloutResult } from '../../xc/rollout/run';
import { describeStep } from '../../xc/rollout/steps';
import { policyFrom, type PolicyFlag } from '../policy';
import { watchProgress } from '../progress';
import { withClient, type SiteFlag } from '../tenant';
import { colorsOf, EXIT, print, type Colors, type Host } from '../terminal';

export interface UpgradeFlags extends SiteFlag, PolicyFlag {
  readonly yes?: boolean;
  readonly retry?: boolean;
  readonly allowDowngrade?: boolean;
  readonly ignorePrechecks?: boolean;
  readonly parallel: number;
  readonly poll: number;
  readonly timeout: number;
}

const CARRY_ON = 'Steps already posted go on at F5. Run the same command to carry on.';

function describePlan(plan: SitePlan, advice: string, { retry }: UpgradeFlags, { bold, red }: Colors): string[] {
  const steps = plan.steps.map((step, index) => {
    const failed = retry
      ? 'failed; will be posted again'
      : 'failed; will be waited for, and posted again only with --retry';
    const state = step.requested ? ` (${step.failed ? failed : 'already requested; will be waited for'})` : '';
    return `${index + 1}. ${describeStep(step)}${state}`;
  });
  const lines = [
    ...steps,
    ...plan.notes.map((note) => `note: ${note}`),
    ...(steps.length > 0 ? [`for a later rebuild: ${advice}`] : []),
  ];
  return [
    `${bold(printable(plan.site.name))} (${plan.state})`,
    ...lines.map((line) => `  ${printable(line)}`),
    ...plan.refusals.map((refusal) => `  ${red('refused')}: ${printable(refusal)}`),
    '',
  ];
}

function describeResult({ outcome, sites }: RolloutResult): string[] {
  const names = (wanted: string) => sites.filter((site) => site.outcome === wanted).map(({ name }) => name);
  const queued = names('queued');
  return [
    `Moved ${names('done').length} of ${count(sites.length, 'site')}.`,
    ...sites.filter((site) => site.outcome === 'refused').map(({ name, phase }) => `Stopped at ${name}: ${phase}`),
    ...sites
      .filter((site) => site.outcome === 'timed-out')
      .map(({ name, step, phase }) => `Timed out on ${name}, ${step}: ${phase}.`),
    ...(queued.length > 0 ? [`Not started: ${listed(queued)}.`] : []),
    ...(outcome === 'timed-out'
      ? [`The outcome is still open. ${CARRY_ON} Add --retry to post a failed step again.`]
      : []),
  ].map(printable);
}

async function rollOut(host: Host, client: XcClient, plans: readonly SitePlan[], flags: UpgradeFlags): Promise<number> {
  const view = watchProgress(host, client.clock, plans.length);
  const interrupt = () => {
    view.stop();
    print(host.stderr, `Interrupted. ${CARRY_ON}`);
    process.exit(EXIT.interrupted);
  };
  process.once('SIGINT', interrupt);
  const options = { ...flags, pollSeconds: flags.poll, timeoutSeconds: flags.timeout, onChange: view.update };
  const result = await runUpgrade(client, plans, options).finally(() => {
    process.off('SIGINT', interrupt);
    view.stop();
  });
  print(host.stdout, '', ...describeResult(result));
  return { done: EXIT.clean, refused: EXIT.needsAttention, 'timed-out': EXIT.timedOut }[result.outcome];
}

export async function upgrade(host: Host, path: string, flags: UpgradeFlags): Promise<number> {
  const { observations } = resolvePolicy(await policyFrom(flags));
  const targets = targetsIn(loadSnapshot(path), flags.site);
  const advice = new Map(targets.map((target) => [target.name, rebuildAdvice(target, observations)]));
  const say = (...lines: string[]) => print(host.stdout, ...lines);

  return withClient(host, async (client) => {
    const all = await planUpgrade(client, targets, flags);
    for (const plan of all) {
      if (needsWork(plan) || plan.notes.length > 0)
        say(...describePlan(plan, advice.get(plan.site.name) ?? '', flags, colorsOf(host)));
    }
    const plans = all.filter(needsWork);
    const [canary] = plans;
    if (!canary) {
      say('Nothing to do: every site is on its pins.');
      return EXIT.clean;
    }
    if (plans.some(({ refusals }) => refusals.length > 0)) {
      say('Nothing was posted. Deal with the refusals, or choose other sites with --site.');
      return EXIT.needsAttention;
    }
    const order =
      plans.length > 1 ? `: ${printable(canary.site.name)} first and alone, then ${flags.parallel} at a time` : '';
    say(`${count(plans.length, 'site')} to move${order}.`, flags.yes ? '' : 'Nothing was posted. Add --yes to start.');
    return flags.yes ? rollOut(host, client, plans, flags) : EXIT.clean;
  });
}
