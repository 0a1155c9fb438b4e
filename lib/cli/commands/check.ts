import { isFailing } from '../../core/findings';
import type { Severity } from '../../core/policy';
import { BUILT_IN } from '../../rules/catalog';
import { reportOn } from '../../rules/report';
import { loadSnapshot } from '../../terraform/load';
import { toJunit } from '../formats/junit';
import { toMarkdown } from '../formats/markdown';
import { toText } from '../formats/text';
import { policyFrom, type PolicyFlag } from '../policy';
import { colorsOf, EXIT, print, toJson, type Host } from '../terminal';

export interface CheckFlags extends PolicyFlag {
  readonly format: 'text' | 'json' | 'markdown' | 'junit' | 'sarif';
  readonly failOn: Severity;
}

export async function check(host: Host, path: string, flags: CheckFlags): Promise<number> {
  const policy = await policyFrom(flags);
  const report = reportOn(loadSnapshot(path), BUILT_IN, policy);
  const formats = {
    text: () => toText(report, colorsOf(host)),
    json: () => toJson(report),
    markdown: () => toMarkdown(report),
    junit: () => toJunit(report, flags.failOn),
    sarif: async () => toJson((await import('../formats/sarif')).toSarif(report, path)),
  };
  print(host.stdout, await formats[flags.format]());
  return report.findings.some((finding) => isFailing(finding, flags.failOn)) ? EXIT.needsAttention : EXIT.clean;
}
