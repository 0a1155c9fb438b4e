import { create } from 'log-update';
import { printable } from '../core/text';
import type { Clock } from '../xc/clock';
import type { SiteProgress } from '../xc/rollout/site-upgrade';
import { colorsOf, columns, isTerminal, print, type Host } from './terminal';

export interface ProgressView {
  update(site: SiteProgress): void;
  stop(): void;
}

function elapsed({ startedAt, endedAt }: SiteProgress, clock: Clock): string {
  const seconds = startedAt === undefined ? 0 : Math.floor(((endedAt ?? clock.now()) - startedAt) / 1000);
  const pad = (part: number) => String(Math.floor(part) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${pad(seconds / 60)}:${pad(seconds)}`;
}

function describe(site: SiteProgress, clock: Clock): string {
  const what = site.outcome === 'running' ? site.step : site.outcome.replace('-', ' ');
  return printable(`[${elapsed(site, clock)}] ${site.name}: ${what}: ${site.phase}`);
}

/** Finished sites scroll away above the running ones, so the redrawn part stays small in any fleet. */
function liveView(host: Host, clock: Clock, total: number): ProgressView {
  const redraw = create(host.stdout);
  const { green, red, dim } = colorsOf(host);
  const running = new Map<string, SiteProgress>();
  let ended = 0;
  const draw = () => {
    const sites = [...running.values()].slice(0, Math.max(1, (host.stdout.rows || 24) - 3));
    const rows = columns(sites.map((site) => [site.name, elapsed(site, clock), site.step, site.phase]));
    const summary = `${ended} finished, ${running.size} running, ${total - ended - running.size} queued`;
    redraw([...rows.map((row) => row.slice(0, (host.stdout.columns || 80) - 1)), dim(summary)].join('\n'));
  };
  const ticker = setInterval(draw, 500);
  return {
    update(site) {
      if (site.outcome === 'running') running.set(site.name, site);
      else {
        running.delete(site.name);
        ended++;
        redraw.clear();
        print(host.stdout, (site.outcome === 'done' ? green : red)(describe(site, clock)));
      }
      draw();
    },
    stop() {
      clearInterval(ticker);
      if (running.size === 0) redraw.clear();
      redraw.done();
    },
  };
}

/** A live view on a terminal; in a log, one line for each change. */
export function watchProgress(host: Host, clock: Clock, total: number): ProgressView {
  if (isTerminal(host) && !host.env.CI) return liveView(host, clock, total);
  return { update: (site) => print(host.stdout, describe(site, clock)), stop: () => undefined };
}
