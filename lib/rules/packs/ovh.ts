import type { Pack, Rule } from '../../core/rule';
import { resourcesOf, textAt, UNKNOWN, valueAt, type Snapshot } from '../../core/snapshot';
import { listed } from '../../core/text';

const instancesOf = (snapshot: Snapshot) => resourcesOf(snapshot, 'ovh_cloud_instance');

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
  fires: '`security_group_ids` is an empty list.',
  why: 'Empty is not omitted: the instance gets no group at all, and so no inbound traffic.',
  fix: "list the instance's security groups",
  *check(snapshot) {
    for (const resource of instancesOf(snapshot)) {
      const groups = valueAt(resource.after, 'security_group_ids');
      if (!Array.isArray(groups) || groups.length > 0 || resource.omits('security_group_ids')) continue;
      yield { resource, message: 'the instance has no security group, so nothing can reach it' };
    }
  },
};

const defaultSecurityGroup: Rule = {
  id: 'ovh/default-security-group',
  severity: 'warning',
  fires: '`security_group_ids` is omitted. State cannot show this.',
  why: "The instance gets the project's `default` group, whose rules this code does not control.",
  fix: "list the instance's security groups",
  check: (snapshot) =>
    instancesOf(snapshot)
      .filter((resource) => resource.omits('security_group_ids'))
      .map((resource) => ({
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

export const ovh: Pack = { name: 'ovh', rules: [imageWipesDisk, noSecurityGroup, defaultSecurityGroup, groupReplaced] };
