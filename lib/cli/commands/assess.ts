import { adviceFor, assessInstall, describeObservation, type Install } from '../../core/matrix';
import { resolvePolicy } from '../../core/policy';
import { parseInstall } from '../../core/policy-schema';
import { printable } from '../../core/text';
import { policyFrom, type PolicyFlag } from '../policy';
import { colorsOf, EXIT, print, say, toJson, type Host } from '../terminal';

export interface AssessFlags extends PolicyFlag, Pick<Install, 'platform'> {
  readonly format: 'text' | 'json';
}

export async function assess(
  host: Host,
  softwareVersion: string,
  osVersion: string,
  diskSizeGb: number,
  flags: AssessFlags,
): Promise<number> {
  const install = { softwareVersion, osVersion, diskSizeGb, platform: flags.platform };
  const assessment = assessInstall(parseInstall(install), resolvePolicy(await policyFrom(flags)).observations);
  const { verdict, summary, evidence, hasHeadroom, minimumDiskSizeGb, recommendedDiskSizeGb } = assessment;
  const { green, red, yellow } = colorsOf(host);
  const details = [
    ...evidence.map((row) => `evidence: ${describeObservation(row)}`),
    ...(hasHeadroom ? [] : [`headroom: too little; the least for this pair is ${minimumDiskSizeGb} GB`]),
    ...(verdict === 'installs' && install.diskSizeGb >= recommendedDiskSizeGb
      ? []
      : [`advice: ${adviceFor(assessment, install.diskSizeGb)}`]),
  ];
  const heading = `${{ installs: green, fails: red, untested: yellow }[verdict](verdict)}: ${summary}`;
  if (flags.format === 'json') print(host.stdout, toJson(assessment));
  else say(host, heading, ...details.map((line) => `  ${printable(line)}`));
  return verdict === 'fails' || !hasHeadroom ? EXIT.needsAttention : EXIT.clean;
}
