import { textsOf } from '../../core/collections';
import type { Policy } from '../../core/policy';
import type { Pack, Rule } from '../../core/rule';
import { resourcesOf, textAt, UNKNOWN, valueAt, type Resource, type Snapshot, type Value } from '../../core/snapshot';
import { count, listed } from '../../core/text';

const instancesOf = (snapshot: Snapshot) => resourcesOf(snapshot, 'ovh_cloud_instance');

/** provider-ovh has each kind in a cluster-wide and in a namespaced API group. */
function objectsOf({ resources }: Snapshot, kind: RegExp): Resource[] {
  return resources.filter(({ type }) => /\.ovh(\.m)?\.edixos\.io$/.test(type) && kind.test(type));
}

function parameterOf({ after }: Resource, name: string): Value {
  return valueAt(after, 'spec', 'forProvider', name) ?? valueAt(after, 'spec', 'initProvider', name);
}

function isWritten({ after }: Resource): boolean {
  return textsOf(valueAt(after, 'spec', 'managementPolicies') ?? ['*']).some((policy) =>
    ['*', 'Create', 'Update'].includes(policy),
  );
}

interface Secured {
  readonly resource: Resource;
  /** `undefined` where the instance names none. */
  readonly groups: Value;
}

/** Each instance, from Terraform or from Crossplane. */
function securityGroupsIn(snapshot: Snapshot): Secured[] {
  const isSelected = (resource: Resource) =>
    ['Refs', 'Selector'].some(
      (way) => parameterOf(resource, `securityGroupIds${way}`) ?? parameterOf(resource, `securityGroupId${way}`),
    );
  return [
    ...instancesOf(snapshot).map((resource): Secured => ({
      resource,
      groups: resource.omits('security_group_ids')
        ? undefined
        : (valueAt(resource.after, 'security_group_ids') ?? null),
    })),
    ...objectsOf(snapshot, /^Instance\./)
      .filter((resource) => isWritten(resource) && !isSelected(resource))
      .map((resource): Secured => ({ resource, groups: parameterOf(resource, 'securityGroupIds') })),
  ];
}

const missingProjectId: Rule = {
  id: 'ovh/missing-project-id',
  severity: 'error',
  fires:
    'A vRack `CloudProject` that Crossplane may create or update has no `projectId` in `forProvider` or `initProvider`.',
  why: 'provider-ovh 2.19.1 requires it, and rejects an older object at its next write.',
  fix: 'set spec.forProvider.projectId before you upgrade the provider',
  check: (snapshot) =>
    objectsOf(snapshot, /^CloudProject\.vrack\./)
      .filter((resource) => isWritten(resource) && parameterOf(resource, 'projectId') === undefined)
      .map((resource) => ({
        resource,
        message: 'it has no projectId, so provider-ovh 2.19.1 will reject its next write',
      })),
};

const imageWipesDisk: Rule = {
  id: 'ovh/image-wipes-disk',
  severity: 'error',
  needsPlan: true,
  fires: 'A plan updates an `ovh_cloud_instance` whose `image_id` changes or is not known yet.',
  why: 'It plans as an in-place update, but reinstalls the instance and erases its root disk.',
  fix: 'keep the image, or save what is on the root disk and acknowledge this',
  *check(snapshot) {
    for (const resource of instancesOf(snapshot)) {
      if (resource.action !== 'update' || resource.omits('image_id')) continue;
      const image = valueAt(resource.after, 'image_id');
      if (image === valueAt(resource.before, 'image_id')) continue;
      yield {
        resource,
        message:
          image === UNKNOWN
            ? 'the image is not known yet; if it differs, the root disk is erased'
            : 'this update changes the image, which erases the root disk',
        values: { from: textAt(resource.before, 'image_id') ?? null, to: textAt(resource.after, 'image_id') ?? null },
      };
    }
  },
};

const noSecurityGroup: Rule = {
  id: 'ovh/no-security-group',
  severity: 'warning',
  fires: '`security_group_ids`, or `securityGroupIds` in a manifest, is an empty list.',
  why: 'Empty is not omitted: the instance gets no group at all, and so no inbound traffic.',
  fix: "list the instance's security groups",
  *check(snapshot) {
    for (const { resource, groups } of securityGroupsIn(snapshot)) {
      if (!Array.isArray(groups) || groups.length > 0) continue;
      yield { resource, message: 'the instance has no security group, so nothing can reach it' };
    }
  },
};

const defaultSecurityGroup: Rule = {
  id: 'ovh/default-security-group',
  severity: 'warning',
  fires: '`security_group_ids`, or `securityGroupIds` in a manifest, is omitted. Terraform state cannot show this.',
  why: "The instance gets the project's `default` group, whose rules this code does not control.",
  fix: "list the instance's security groups",
  check: (snapshot) =>
    securityGroupsIn(snapshot)
      .filter(({ groups }) => groups === undefined)
      .map(({ resource }) => ({
        resource,
        message: "no security group is named, so the instance gets the project's default one",
      })),
};

const groupReplaced: Rule = {
  id: 'ovh/group-replaced',
  severity: 'error',
  needsPlan: true,
  fires: 'A plan replaces an `ovh_cloud_instance_group`.',
  why: 'A change of its `policy`, `name`, `region` or `service_name` replaces the group, and so every member.',
  fix: 'undo the edit, or add a second group and move the instances one at a time',
  *check(snapshot) {
    for (const resource of resourcesOf(snapshot, 'ovh_cloud_instance_group')) {
      if (resource.action !== 'replace') continue;
      const id = textAt(resource.before, 'id');
      const members = instancesOf(snapshot).filter(
        ({ before }) => id !== undefined && textAt(before, 'group_id') === id,
      );
      const names = members.length > 0 ? `: ${listed(members.map(({ address }) => address))}` : '';
      yield { resource, message: `the group is replaced, and its members with it${names}` };
    }
  },
};

export const ovh: Pack = {
  name: 'ovh',
  rules: [imageWipesDisk, noSecurityGroup, defaultSecurityGroup, groupReplaced, missingProjectId],
};

/** Manifests are given to `check` for this pack alone, so a report without it must not look clean. */
export function ovhNotes(snapshot: Snapshot, { packs = {} }: Policy): string[] {
  const objects = packs.ovh ? 0 : objectsOf(snapshot, /./).length;
  return objects > 0
    ? [
        `The ovh pack is off, so ${count(objects, 'object')} of provider-ovh went unchecked. Add { "packs": { "ovh": {} } } to the policy.`,
      ]
    : [];
}
