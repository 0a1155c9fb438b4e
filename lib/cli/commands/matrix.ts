import { groupBy } from '../../core/collections';
import { boundsOf, platformOf, type Install, type Observation } from '../../core/matrix';
import { resolvePolicy } from '../../core/policy';
import { printable } from '../../core/text';
import { PIN_NAMES, sortVersions } from '../../core/versions';
import { policyFrom, type PolicyFlag } from '../policy';
import { colorsOf, columns, EXIT, fits, print, say, toJson, widthOf, type Host } from '../terminal';

function cellLines(pins: Omit<Install, 'diskSizeGb'>, observations: readonly Observation[]): string[] {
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

/** A grid, or where that is too wide, a line for each pair that is known. */
function gridOf(observations: readonly Observation[], host: Host): string[] {
  const { bold, red } = colorsOf(host);
  const [builds = [], systems = []] = PIN_NAMES.map((pin) =>
    sortVersions(
      pin,
      observations.map((row) => row[pin]),
    ),
  );
  const cell = (softwareVersion: string, osVersion: string) =>
    cellLines({ softwareVersion, osVersion, platform: observations[0]?.platform }, observations);
  const rows = builds.flatMap((build) => {
    const lines = [0, 1].map((line) => [line === 0 ? build : '', ...systems.map((os) => cell(build, os)[line] ?? '')]);
    return lines.filter((line) => line.some(Boolean));
  });
  const grid = [['software', ...systems.map((os) => `OS ${os}`)], ...rows];
  const paint = (text: string) => (text.startsWith('fails') ? red(text) : text);
  if (fits(grid, widthOf(host))) return columns(grid, (text, row) => (row === 0 ? bold(text) : paint(text)));
  return builds.flatMap((build) => [
    bold(build),
    ...columns(
      systems.flatMap((os) =>
        cell(build, os).flatMap((text, line) =>
          text === 'untested' ? [] : [['', line === 0 ? `OS ${os}` : '', text]],
        ),
      ),
      paint,
    ),
  ]);
}

export async function matrix(host: Host, flags: PolicyFlag & { format: string }): Promise<number> {
  const { observations } = resolvePolicy(await policyFrom(flags));
  if (flags.format === 'json') {
    print(host.stdout, toJson({ observations }));
    return EXIT.clean;
  }
  const grids = Array.from(groupBy(observations, platformOf), ([platform, rows]) => [
    ...(platform === 'azure' ? [] : [`On ${platform}:`]),
    ...gridOf(rows, host),
    '',
  ]);
  const sources = new Set(
    observations.map(({ image, source }) => printable(`  image ${image ?? 'not recorded'}: ${source}`)),
  );
  say(host, ...grids.flat(), 'First installs only. Any other pair or size is untested. Measured on:', ...sources);
  return EXIT.clean;
}
