import { Construct } from 'constructs';
import { recordOf } from '../core/collections';
import { problemsIn } from '../core/problems';
import { checkProps, pathOf } from './props/check';
import { fleetSchema, isPlainMap } from './props/shapes';
import type { CeFleetProps, CeSiteProps } from './props/types';
import { CeSite, checkedByFleet } from './site';

const MERGED_BY_KEY = new Set(['tags', 'labels', 'siteSettings']);

function merge(defaults: Record<string, unknown>, key: string, own: Record<string, unknown>): CeSiteProps {
  const merged: Record<string, unknown> = { ...defaults, name: key, generation: undefined };
  for (const [prop, value] of Object.entries(own)) {
    const inherited = merged[prop];
    if (MERGED_BY_KEY.has(prop) && isPlainMap(inherited) && isPlainMap(value))
      merged[prop] = { ...inherited, ...value };
    else if (value !== undefined) merged[prop] = value;
  }
  return merged as unknown as CeSiteProps;
}

/** Sites that share defaults. It adds no resource, so a site can move in or out of a fleet without a change. */
export class CeFleet extends Construct {
  /** Under the keys that the props gave them. */
  readonly sites: Readonly<Record<string, CeSite>>;

  constructor(scope: Construct, id: string, props: CeFleetProps) {
    const { defaults, sites } = recordOf(props);
    const members = Object.entries(recordOf(sites)).map(([key, own]) => ({
      kind: 'site' as const,
      key,
      path: `${pathOf(scope, id)}/${key}`,
      props: merge(recordOf(defaults), key, recordOf(own)),
    }));
    checkProps(
      scope,
      id,
      members,
      problemsIn(fleetSchema, props).map((problem) => ({ owner: `fleet ${id}`, problem })),
    );
    super(scope, id);

    for (const member of members) checkedByFleet.add(member.props);
    this.sites = Object.fromEntries(members.map((member) => [member.key, new CeSite(this, member.key, member.props)]));
  }
}
