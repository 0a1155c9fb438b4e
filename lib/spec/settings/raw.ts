/** Arguments that the construct owns, each with what to do instead. */
export const RESERVED_SETTINGS: ReadonlyMap<string, string> = new Map([
  ['software_settings', 'use softwareVersion and osVersion'],
  ['enable_ha', 'use nodeCount'],
  ['disable_ha', 'use nodeCount'],
  ['provider', 'use volterraProvider'],
  ['depends_on', 'use dependsOn'],
  ...['name', 'labels', 'description'].map((key) => [key, `use the ${key} prop`] as const),
  ...['namespace', 'id', 'count', 'for_each', 'lifecycle'].map((key) => [key, 'remove it'] as const),
]);

/** The choices that the API requires. The provider does not notice when two members of one are set. */
const REQUIRED_CHOICES = [
  { standard: { azure: { not_managed: {} } }, unless: [] },
  { standard: { block_all_services: true }, unless: ['blocked_services'] },
  { standard: { logs_streaming_disabled: true }, unless: ['log_receiver', 'log_receiver_with_net'] },
  { standard: { re_select: { geo_proximity: true } }, unless: [] },
];

export function withRequiredChoices(settings: Readonly<Record<string, unknown>> = {}): Record<string, unknown> {
  const own = Object.entries(settings).filter(([, value]) => value !== undefined);
  const standard = REQUIRED_CHOICES.filter(({ unless }) => !unless.some((key) => settings[key]));
  return Object.fromEntries([...standard.flatMap((choice) => Object.entries(choice.standard)), ...own]);
}
