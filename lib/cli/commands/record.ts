import { refuse } from '../../core/errors';
import type { Observation } from '../../core/matrix';
import { printable, today } from '../../core/text';
import { asCreated } from '../../fleet/as-created';
import { targetsIn } from '../../fleet/targets';
import { loadSnapshot } from '../../terraform/load';
import { observeFirstInstall } from '../../xc/first-installs';
import { withClient, type SiteFlag } from '../tenant';
import { EXIT, print, toJson, type Host } from '../terminal';

export interface RecordFlags extends SiteFlag {
  readonly assumeDiskUnchanged?: boolean;
}

export async function record(host: Host, path: string, flags: RecordFlags): Promise<number> {
  const snapshot = loadSnapshot(path);
  if (snapshot.kind !== 'state') {
    refuse(`record needs state, and this is a ${snapshot.kind}. Run: terraform show -json > state.json`);
  }
  const targets = targetsIn(snapshot, flags.site);
  const live = await withClient(host, (client) => client.sites(targets.map(({ name }) => name)));
  const observations: Observation[] = [];
  for (const target of targets) {
    const created = asCreated(target, flags.assumeDiskUnchanged ?? false);
    const outcome =
      typeof created === 'string' ? created : observeFirstInstall(created, live.get(target.name), today());
    if (typeof outcome === 'string') print(host.stderr, printable(`Left out ${target.name}: ${outcome}.`));
    else observations.push(outcome);
  }
  print(host.stdout, toJson({ observations }));
  return EXIT.clean;
}
