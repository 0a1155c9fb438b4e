import { defaultDiskGb, describeImage } from '../../core/azure';
import { only } from '../../core/collections';
import { refuse } from '../../core/errors';
import type { Observation } from '../../core/matrix';
import { printable, today } from '../../core/text';
import { PIN_NAMES, pinProblem } from '../../core/versions';
import type { Node } from '../../rules/ce/model';
import { exactPins, isF5xc, readPins } from '../../rules/ce/sites';
import { loadSnapshot } from '../../terraform/load';
import { observeFirstInstall, type CreatedSite } from '../../xc/first-installs';
import { targetsIn, withClient, type SiteFlag, type Target } from '../tenant';
import { EXIT, print, toJson, type Host } from '../terminal';

export interface RecordFlags extends SiteFlag {
  readonly assumeDiskUnchanged?: boolean;
}

function createdDiskGb({ createdDiskSizeGb, diskSizeGb, image }: Node, flags: RecordFlags): number | undefined {
  // Disks only grow, so one that is still the size of its image has never changed.
  const isUnchanged = flags.assumeDiskUnchanged || diskSizeGb === defaultDiskGb(image);
  return createdDiskSizeGb ?? (isUnchanged && typeof diskSizeGb === 'number' ? diskSizeGb : undefined);
}

/** What state says that a site was created with, or why it cannot tell. */
function asCreated({ name, site, nodes }: Target, flags: RecordFlags): CreatedSite | string {
  if (!site) return 'it is managed elsewhere, so this state does not hold the pins that it was created with';
  if (isF5xc(site.resource)) return "the f5xc provider may refresh a site's pins after an upgrade";
  const pins = exactPins(readPins(site.resource, site.resource.after));
  if (!pins || PIN_NAMES.some((pin) => pinProblem(pin, pins[pin]))) return 'it was not created with two exact pins';
  if (nodes.length === 0) return 'no VM in this state is joined to it, so its disk is not known';
  const disks = nodes.map((node) => createdDiskGb(node, flags));
  if (disks.includes(undefined))
    return 'its disk may have grown since it was created; if it has not, pass --assume-disk-unchanged';
  const diskSizeGb = only(disks);
  if (diskSizeGb === undefined) return 'its nodes were created with different disks';
  return { name, ...pins, diskSizeGb, image: only(nodes.map(({ image }) => describeImage(image))) || undefined };
}

export async function record(host: Host, path: string, flags: RecordFlags): Promise<number> {
  const snapshot = loadSnapshot(path);
  if (snapshot.kind !== 'state') {
    refuse(`record needs state, and this is a ${snapshot.kind}. Run: terraform show -json > state.json`);
  }
  const targets = targetsIn(snapshot, flags);
  const live = await withClient(host, (client) => client.sites(targets.map(({ name }) => name)));
  const observations: Observation[] = [];
  for (const target of targets) {
    const created = asCreated(target, flags);
    const outcome =
      typeof created === 'string' ? created : observeFirstInstall(created, live.get(target.name), today());
    if (typeof outcome === 'string') print(host.stderr, printable(`Left out ${target.name}: ${outcome}.`));
    else observations.push(outcome);
  }
  print(host.stdout, toJson({ observations }));
  return EXIT.clean;
}
