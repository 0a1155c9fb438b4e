import { compareText, groupBy } from '../core/collections';
import { refuse } from '../core/errors';
import { assessInstall, type Observation } from '../core/matrix';
import { UNKNOWN, type Snapshot } from '../core/snapshot';
import { printable, show, suggest } from '../core/text';
import { PIN_NAMES, samePins, type Pins } from '../core/versions';
import { effectiveDiskGb, staying, type Node, type Site } from './model';
import type { PinPair } from './pins';
import { readFleet } from './read';

// The sites that a command asks a tenant about.

/** A site and the versions that its code names. A pin that the code leaves out is neither compared nor moved. */
export interface PinnedSite extends Partial<Pins> {
  readonly name: string;
}

export interface Target extends PinnedSite {
  /** Absent for a site that is managed elsewhere, and known only through its nodes' tags. */
  readonly site?: Site;
  readonly nodes: readonly Node[];
}

type Mention = Pick<Target, 'site' | 'nodes'> & {
  readonly name?: string;
  readonly address: string;
  readonly pins: PinPair;
};

function toTarget(name: string, mentions: readonly Mention[]): Target {
  const pinned = mentions.map(({ pins, address }) => {
    if (PIN_NAMES.some((pin) => pins[pin] === UNKNOWN)) {
      refuse(
        `The pins of ${printable(address)} are not known yet. Use state instead: terraform show -json > state.json`,
      );
    }
    const exact = (pin: unknown) => (typeof pin === 'string' ? pin : undefined);
    return { softwareVersion: exact(pins.softwareVersion), osVersion: exact(pins.osVersion) };
  });
  if (pinned.some((pins) => !samePins(pins, pinned[0] ?? pins))) {
    refuse(
      `Site ${show(name)} appears more than once, with different pins. Make them agree, or name one stack's cdk.tf.json.`,
    );
  }
  return { name, ...pinned[0], site: mentions[0]?.site, nodes: mentions.flatMap(({ nodes }) => nodes) };
}

/** The sites to work on: in the order of `--site`, or else all of them by name. */
export function targetsIn(snapshot: Snapshot, wanted?: readonly string[]): Target[] {
  const { sites, nodes } = readFleet(snapshot);
  const mentions: Mention[] = [
    ...staying(sites).map((site) => ({
      name: site.name,
      address: site.resource.address,
      pins: site.pins,
      site,
      nodes: staying(site.nodes),
    })),
    ...staying(nodes).flatMap((node) =>
      !node.site && node.taggedPins
        ? { name: node.siteName, address: node.resource.address, pins: node.taggedPins, nodes: [node] }
        : [],
    ),
  ];
  if (mentions.length === 0) refuse(`This ${snapshot.kind} holds no Customer Edge sites. Check the path.`);
  const nameless = mentions.find(({ name }) => name === undefined);
  if (nameless && !wanted) {
    refuse(
      `The site name of ${printable(nameless.address)} is not known yet. Use state instead, or choose sites with --site.`,
    );
  }
  const byName = groupBy(mentions, ({ name }) => name);
  const names = [...byName.keys()].sort(compareText);
  return [...new Set(wanted ?? names)].map((name) =>
    toTarget(
      name,
      byName.get(name) ??
        refuse(`--site ${show(name)} is not in this ${snapshot.kind}: ${printable(suggest(name, names))}`),
    ),
  );
}

/** The matrix speaks of first installs, so it advises on a later rebuild and never stops an upgrade. */
export function rebuildAdvice(
  { softwareVersion, osVersion, nodes }: Target,
  observations: readonly Observation[],
): string {
  const disks = nodes.map(effectiveDiskGb);
  if (!softwareVersion || !osVersion || disks.length === 0 || !disks.every((disk) => typeof disk === 'number')) {
    return 'a pin or the disk is not known here, so the matrix has no verdict';
  }
  const { summary, verdict, advice } = assessInstall(
    { softwareVersion, osVersion, diskSizeGb: Math.min(...disks) },
    observations,
  );
  return verdict === 'installs' ? summary : `${summary} (${verdict}); ${advice}`;
}
