import { compareText, groupBy } from '../core/collections';
import { refuse } from '../core/errors';
import { UNKNOWN, type Snapshot } from '../core/snapshot';
import { printable, show, suggest } from '../core/text';
import { PIN_NAMES, samePins } from '../core/versions';
import { fleetOf } from '../rules/ce/fleet';
import { staying, type Node, type Site } from '../rules/ce/model';
import type { PinPair } from '../rules/ce/sites';
import { XcClient } from '../xc/client';
import { connectionFromEnvironment } from '../xc/settings';
import type { PinnedSite } from '../xc/status';
import type { Host } from './terminal';

// What the commands that talk to a tenant share: which sites to ask about, and the client to ask with.

export interface SiteFlag {
  readonly site?: readonly string[];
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
export function targetsIn(snapshot: Snapshot, flags: SiteFlag): Target[] {
  const { sites, nodes } = fleetOf(snapshot);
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
  if (nameless && !flags.site) {
    refuse(
      `The site name of ${printable(nameless.address)} is not known yet. Use state instead, or choose sites with --site.`,
    );
  }
  const byName = groupBy(mentions, ({ name }) => name);
  const names = [...byName.keys()].sort(compareText);
  return [...new Set(flags.site ?? names)].map((name) =>
    toTarget(
      name,
      byName.get(name) ??
        refuse(`--site ${show(name)} is not in this ${snapshot.kind}: ${printable(suggest(name, names))}`),
    ),
  );
}

export async function withClient<T>({ env, clock }: Host, use: (client: XcClient) => Promise<T>): Promise<T> {
  const client = new XcClient({ ...connectionFromEnvironment(env), clock });
  try {
    return await use(client);
  } finally {
    await client.close();
  }
}
