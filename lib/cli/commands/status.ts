import { printable } from '../../core/text';
import { targetsIn, type PinnedSite } from '../../fleet/targets';
import { loadSnapshot } from '../../terraform/load';
import type { XcClient } from '../../xc/api/client';
import { fleetStatus, waitUntilSteady, type SiteStatus } from '../../xc/status';
import { statusToMarkdown, statusToText } from '../formats/status';
import { withClient, type SiteFlag } from '../tenant';
import { colorsOf, EXIT, print, toJson, type Host } from '../terminal';

export interface StatusFlags extends SiteFlag {
  readonly format: 'text' | 'json' | 'markdown';
  readonly wait?: boolean;
  readonly poll: number;
  readonly timeout: number;
}

/** Progress goes to standard error, so that standard output stays one document. */
async function wait(host: Host, client: XcClient, pinned: readonly PinnedSite[], flags: StatusFlags) {
  const lastSeen = new Map<string, string>();
  const onStatus = (sites: readonly SiteStatus[]) => {
    for (const { name, state } of sites) {
      if (state !== (lastSeen.get(name) ?? 'steady')) print(host.stderr, `site ${printable(name)}: ${state}`);
      lastSeen.set(name, state);
    }
  };
  const result = await waitUntilSteady(client, pinned, {
    pollSeconds: flags.poll,
    timeoutSeconds: flags.timeout,
    onStatus,
    onReadError: (error) => print(host.stderr, `${error.message} Still waiting.`),
  });
  if (result.outcome === 'timed-out') print(host.stderr, `Not every site was steady after ${flags.timeout} seconds.`);
  return result;
}

export async function status(host: Host, path: string, flags: StatusFlags): Promise<number> {
  const pinned = targetsIn(loadSnapshot(path), flags.site);
  const { sites, outcome } = await withClient<{ sites: readonly SiteStatus[]; outcome?: string }>(
    host,
    async (client) => (flags.wait ? wait(host, client, pinned, flags) : { sites: await fleetStatus(client, pinned) }),
  );
  const formats = {
    text: () => statusToText(sites, colorsOf(host)),
    json: () => toJson({ sites }),
    markdown: () => statusToMarkdown(sites),
  };
  print(host.stdout, formats[flags.format]());
  if (outcome === 'timed-out') return EXIT.timedOut;
  return sites.every(({ state }) => state === 'steady') ? EXIT.clean : EXIT.needsAttention;
}
