import data from './node-commands.json';
import { listed } from './text';

export const COMMAND_PLACES = { menu: 'top menu', execcli: 'execcli', debugApi: 'debug API' } as const;
export type CommandPlace = keyof typeof COMMAND_PLACES;

export interface CommandDiff {
  readonly from: string;
  readonly to: string;
  /** For each place that was captured on both builds. */
  readonly places: Partial<Record<CommandPlace, { readonly added: string[]; readonly dropped: string[] }>>;
  /** What could not be compared, in words. */
  readonly notCaptured: readonly string[];
  readonly sources: readonly string[];
}

export const CAPTURED_BUILDS = data.builds.map(({ softwareVersion }) => softwareVersion);
export const MENU_CAUTION =
  'The top menu shows six rows at a time, so a loss there is less certain than one elsewhere.';

export function diffCommands(from: string, to: string): CommandDiff {
  const builds = [from, to].map((version) => ({
    version,
    captured: data.builds.find((build) => build.softwareVersion === version),
  }));
  const notCaptured = builds.flatMap(({ version, captured }) =>
    captured ? [] : `The commands of ${version} were not captured.`,
  );
  const places: CommandDiff['places'] = {};
  for (const place of notCaptured.length > 0 ? [] : (Object.keys(COMMAND_PLACES) as CommandPlace[])) {
    const [before, after]: (string[] | null | undefined)[] = builds.map(({ captured }) => captured?.[place]);
    if (before && after)
      places[place] = {
        added: after.filter((name) => !before.includes(name)),
        dropped: before.filter((name) => !after.includes(name)),
      };
    else notCaptured.push(`The ${COMMAND_PLACES[place]} of ${before ? to : from} was not captured.`);
  }
  return {
    from,
    to,
    places,
    notCaptured: [...new Set(notCaptured)],
    sources: [...new Set(builds.flatMap(({ captured }) => captured?.source ?? []))],
  };
}

export function droppedCommandNotes(from: string | undefined, to: string): string[] {
  return Object.entries(diffCommands(from ?? '', to).places).flatMap(([place, { dropped }]) =>
    dropped.length > 0
      ? `This build drops ${listed(dropped)} from a node's ${COMMAND_PLACES[place as CommandPlace]}: look over your scripts.`
      : [],
  );
}
