import { boundsOf, type Observation } from '../../core/matrix';
import { resolvePolicy } from '../../core/policy';
import { printable } from '../../core/text';
import { sortVersions, type Pins } from '../../core/versions';
import { policyFrom, type PolicyFlag } from '../policy';
import { colorsOf, columns, EXIT, print, toJson, type Host } from '../terminal';

function cellLines(pins: Pins, observations: readonly Observation[]): string[] {
  const {
    failures: [failure],
    successes: [success],
  } = boundsOf(pins, observations);
  const lines = [
    ...(failure ? [`fails up to ${failure.diskSizeGb} GB (${failure.date})`] : []),
    ...(success ? [`installs from ${success.diskSizeGb} GB (${success.date})`] : []),
  ];
  return lines.length > 0 ? lines : ['untested'];
}

export async function matrix(host: Host, flags: PolicyFlag & { format: string }): Promise<number> {
  const { observations } = resolvePolicy(await policyFrom(flags));
  if (flags.format === 'json') {
    print(host.stdout, toJson({ observations }));
    return EXIT.clean;
  }
  const systems = sortVersions(
    'osVersion',
    observations.map((row) => row.osVersion),
  );
  const rows = sortVersions(
    'softwareVersion',
    observations.map((row) => row.softwareVersion),
  ).flatMap((softwareVersion) => {
    const cells = systems.map((osVersion) => cellLines({ softwareVersion, osVersion }, observations));
    const lines = [0, 1].map((line) => [line === 0 ? softwareVersion : '', ...cells.map((cell) => cell[line] ?? '')]);
    return lines.filter((line) => line.some(Boolean));
  });
  const { bold, red } = colorsOf(host);
  const sources = new Set(
    observations.map(({ image, source }) => printable(`  image ${image ?? 'not recorded'}: ${source}`)),
  );
  print(
    host.stdout,
    ...columns([['software', ...systems.map((os) => `OS ${os}`)], ...rows], (cell, row) =>
      row === 0 ? bold(cell) : cell.startsWith('fails') ? red(cell) : cell,
    ),
    '',
    'First installs only. Any other pair or size is untested. Measured on:',
    ...sources,
  );
  return EXIT.clean;
}
