import { groupBy } from '../../core/collections';
import { findingDetails, type Finding } from '../../core/findings';
import { count, printable } from '../../core/text';
import type { SiteChange } from '../../fleet/changes';
import type { Report } from '../../rules/report';
import { columns, type Colors } from '../terminal';

export function describeTotals({ input, summary }: Report): string {
  const { sites, nodes, errors, warnings, acknowledged } = summary;
  const accepted = acknowledged > 0 ? `, ${acknowledged} acknowledged` : '';
  return `${count(errors, 'error')}, ${count(warnings, 'warning')}${accepted} in this ${input} (${count(sites, 'site')}, ${count(nodes, 'node')}).`;
}

export function describeChange({ change, details }: SiteChange): string {
  return details.length > 0 ? `${change} (${details.join('; ')})` : change;
}

/** All that a report says besides its findings, a line each. */
export function remarksOn({ notes, changes }: Report): string[] {
  return [...notes, ...changes.map((change) => `${change.site}: ${describeChange(change)}`)];
}

export function labelOf({ acknowledged, severity }: Finding): 'acknowledged' | 'error' | 'warning' {
  return acknowledged ? 'acknowledged' : severity;
}

export function placeOf({ stack, address }: Finding): string {
  return [stack && `stack ${stack}`, address].filter(Boolean).join(', ');
}

export function toText(report: Report, { bold, dim, red, yellow }: Colors): string {
  const paints = { acknowledged: dim, error: red, warning: yellow };
  const sections = Array.from(
    groupBy(report.findings, ({ subject }) => subject),
    ([subject, findings]) => [
      bold(printable(subject)),
      ...findings.flatMap((finding) => [
        `  ${paints[labelOf(finding)](labelOf(finding))} ${finding.rule}  ${dim(printable(placeOf(finding)))}`.trimEnd(),
        ...findingDetails(finding).map((line) => `    ${line}`),
      ]),
    ],
  );
  const changes = columns(report.changes.map((change) => ['', change.site, describeChange(change)]));
  if (changes.length > 0) sections.push([bold('This plan:'), ...changes]);
  sections.push([...report.notes.map(printable), describeTotals(report)]);
  return sections.map((lines) => lines.join('\n')).join('\n\n');
}
