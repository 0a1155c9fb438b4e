import { groupBy } from '../../core/collections';
import { listed, printable } from '../../core/text';
import type { PinName, Pins } from '../../core/versions';
import type { SiteState, SiteStatus } from '../../xc/status';
import { columns, type Colors } from '../terminal';
import { escapeMarkdown, markdownTable } from './markdown';

const HEADING = ['Site', 'State', 'Pinned', 'Installed', 'Offered', 'Expires'];
const PASSING: readonly SiteState[] = ['waiting', 'installing', 'upgrading', 'retrying'];

function pair({ softwareVersion, osVersion }: Partial<Pins>): string {
  return softwareVersion || osVersion ? `${softwareVersion ?? '-'} / ${osVersion ?? '-'}` : '-';
}

function dayOf(timestamp?: string): string | undefined {
  return timestamp?.replace(/T\d.*/, '');
}

function cellsOf({ name, state, pinned, installed, offered, expires }: SiteStatus): string[] {
  return [name, state, pair(pinned), pair(installed), pair(offered), dayOf(expires) ?? '-'];
}

function adviceOf({ nextStep, message }: SiteStatus): string {
  return message ? `${nextStep} F5 says: ${message}` : nextStep;
}

export function statusToText(sites: readonly SiteStatus[], { bold, green, yellow, red }: Colors): string {
  // Software and OS on a line each, to fit a terminal.
  const rows = sites.flatMap(({ name, state, pinned, installed, offered, expires }) => {
    const versions = (pin: PinName) => [pinned, installed, offered].map((pins) => pins[pin] ?? '-');
    return [
      [name, state, ...versions('softwareVersion'), dayOf(expires) ?? ''],
      ['', '', ...versions('osVersion')],
    ];
  });
  const heading = sites.some(({ expires }) => expires) ? HEADING : HEADING.slice(0, -1);
  const table = columns([heading, ...rows], (cell, row, column) => {
    if (row === 0) return bold(cell);
    if (column !== 1 || cell === '') return cell;
    return (cell === 'steady' ? green : PASSING.includes(cell as SiteState) ? yellow : red)(cell);
  });
  const steps = Array.from(groupBy(sites, adviceOf), ([advice, alike]) =>
    printable(`${listed(alike.map(({ name }) => name))}: ${advice}`),
  );
  return [...table, '', ...steps].join('\n');
}

export function statusToMarkdown(sites: readonly SiteStatus[]): string {
  return markdownTable(
    [...HEADING, 'Next step'],
    sites.map((site) => [...cellsOf(site), adviceOf(site)].map(escapeMarkdown)),
  );
}
