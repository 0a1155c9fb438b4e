import { findingDetails, isFailing, type Finding } from '../../core/findings';
import type { Severity } from '../../core/policy';
import { printable } from '../../core/text';
import type { Report } from '../../rules/report';
import { describeTotals, placeOf, remarksOn } from './text';

function escapeXml(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase(classname: string, name: string, body: string): string {
  return `    <testcase classname="${escapeXml(classname)}" name="${escapeXml(name)}">${body}</testcase>`;
}

function output(lines: readonly string[]): string {
  return `<system-out>${lines.map(escapeXml).join('\n')}</system-out>`;
}

function outcomeOf(finding: Finding, failOn: Severity): string {
  const lines = [...findingDetails(finding), placeOf(finding)].filter(Boolean);
  if (finding.acknowledged) return `<skipped message="${escapeXml(finding.acknowledged.reason)}"/>${output(lines)}`;
  if (!isFailing(finding, failOn)) return output([finding.severity, ...lines]);
  return `<failure type="${finding.severity}" message="${escapeXml(finding.message)}">${lines.map(escapeXml).join('\n')}</failure>`;
}

/** A case for each finding, and one for the run, since a report without cases counts as broken. */
export function toJunit(report: Report, failOn: Severity): string {
  const { findings, summary } = report;
  const failures = findings.filter((finding) => isFailing(finding, failOn)).length;
  const totals = `tests="${findings.length + 1}" failures="${failures}" errors="0"`;
  const overview = [describeTotals(report), ...remarksOn(report)];
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="ce-fleet" ${totals}>`,
    `  <testsuite name="ce-fleet check" ${totals} skipped="${summary.acknowledged}">`,
    testCase('ce-fleet', 'the rules ran', output(overview)),
    ...findings.map((finding) =>
      testCase(finding.subject, `${finding.rule}: ${finding.subject}`, outcomeOf(finding, failOn)),
    ),
    '  </testsuite>',
    '</testsuites>',
  ].join('\n');
}
