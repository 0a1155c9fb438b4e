import type { Rule, Violation } from '../../core/rule';
import { isNew } from '../../core/snapshot';
import { listed } from '../../core/text';
import { machineEdit, sentPinEdits, siteChanges } from '../../fleet/changes';
import type { Node } from '../../fleet/model';
import { readFleet } from '../../fleet/read';
import { about } from './violations';

export const pinChange: Rule = {
  id: 'ce/pin-change',
  severity: 'error',
  needsPlan: true,
  fires: "A plan updates a site's pins.",
  why: 'Terraform plans it as a harmless update, and the server refuses it: forward, backward or cleared.',
  fix: 'add software_settings to the site\'s ignore_changes and run "ce-fleet upgrade" on the new pins, or rebuild the site with its VMs',
  *check(snapshot) {
    for (const site of readFleet(snapshot).sites) {
      const edits = sentPinEdits(site);
      if (edits.length === 0) continue;
      yield { ...about(site), message: `the server will refuse this change of pins: ${edits.join(', ')}` };
    }
  },
};

export const siteUpdate: Rule = {
  id: 'ce/site-update',
  severity: 'warning',
  needsPlan: true,
  fires: 'A plan updates a site in any other way.',
  why: 'An update sends the whole site. It can erase the node list that registration filled in, and resends pins that an upgraded site has left behind.',
  fix: "add the changed arguments to the site's ignore_changes (labels too, which the server stamps), and make the edit at the next rebuild",
  *check(snapshot) {
    for (const site of readFleet(snapshot).sites) {
      if (site.resource.action !== 'update' || sentPinEdits(site).length > 0) continue;
      yield { ...about(site), message: 'the site is updated in place, which can erase its node list' };
    }
  },
};

function identity({ subject, hostname }: Node): string {
  return `${subject}\0${hostname}`;
}

export const staleRegistration: Rule = {
  id: 'ce/stale-registration',
  severity: 'error',
  needsPlan: true,
  fires:
    'A plan replaces a VM, or recreates a lost one, and keeps its site. A warning for any other new VM under an old site.',
  why: 'A new VM under an old site and hostname never registers. Any new VM also needs a token that is under 24 hours old.',
  fix: 'replace the site together with its VMs: raise generation, or in HCL use replace_triggered_by',
  *check(snapshot): Iterable<Violation> {
    const { sites, nodes } = readFleet(snapshot);
    const deleted = new Set(nodes.filter(({ resource }) => resource.action === 'delete').map(identity));
    const someSiteIsNew = sites.some(({ resource }) => isNew(resource));
    for (const node of nodes) {
      const { resource, site } = node;
      if (resource.action !== 'create' && resource.action !== 'replace') continue;
      if (site ? isNew(site.resource) : !node.siteName && someSiteIsNew) continue;
      const vm = `VM ${node.hostname ?? resource.address}`;
      if (!site && node.record?.resource.action === 'replace') {
        const message = `${vm} is rebuilt, and will register only if its site is recreated too`;
        yield {
          ...about(node),
          severity: 'warning',
          message,
          fix: 'recreate the site where it is managed, with a new token',
        };
      } else if (resource.action === 'replace' || resource.lost || deleted.has(identity(node))) {
        const verb = resource.lost ? 'was lost and is recreated' : 'is replaced';
        yield { ...about(node), message: `${vm} ${verb} while its site is kept, so it will never register` };
      } else if (site) {
        const message = `${vm} is new under an existing site: its token may have expired`;
        const fix =
          'go on if the token is under 24 hours old and this hostname never registered; otherwise rebuild the site';
        yield { ...about(node), severity: 'warning', message, fix };
      }
    }
  },
};

export const diskShrink: Rule = {
  id: 'ce/disk-shrink',
  severity: 'error',
  needsPlan: true,
  fires: 'A plan shrinks a disk in place.',
  why: 'Azure cannot shrink a disk, so the apply fails.',
  fix: 'keep the present size, or rebuild the site on the smaller disk',
  *check(snapshot) {
    for (const node of readFleet(snapshot).nodes) {
      const edit = machineEdit(node).disk;
      if (!edit || edit.to >= edit.from) continue;
      const message = `the disk shrinks from ${edit.from} to ${edit.to} GB, which Azure refuses`;
      yield { ...about(node), message, values: { diskSizeGb: edit.to, presentDiskSizeGb: edit.from } };
    }
  },
};

export const downtime: Rule = {
  id: 'ce/downtime',
  severity: 'warning',
  needsPlan: true,
  fires: 'A plan grows a disk or resizes a VM.',
  why: 'The VM is stopped or restarted for it. A single-node site carries no traffic meanwhile.',
  fix: 'apply it in a maintenance window, one HA node at a time',
  *check(snapshot) {
    for (const node of readFleet(snapshot).nodes) {
      const edits = machineEdit(node).stops;
      if (edits.length > 0) yield { ...about(node), message: `${edits.join(' and ')}, which stops the VM` };
    }
  },
};

export const rebuild: Rule = {
  id: 'ce/rebuild',
  severity: 'warning',
  needsPlan: true,
  fires: 'A plan replaces or deletes a site.',
  why: 'Everything on its nodes is lost. F5 may refuse to delete a site that another object refers to, by which time its VMs are gone.',
  fix: 'detach load balancers, and anything else that refers to the site, before you apply',
  *check(snapshot) {
    const lost =
      'its registration, SSH host keys, local data, manual changes and any private address that is not static';
    for (const site of readFleet(snapshot).sites) {
      const { action } = site.resource;
      if (action !== 'replace' && action !== 'delete') continue;
      yield {
        ...about(site),
        message: `the site is ${action === 'delete' ? 'deleted' : 'rebuilt'}, and loses ${lost}`,
      };
    }
  },
};

export const massDisruption: Rule = {
  id: 'ce/mass-disruption',
  severity: 'error',
  needsPlan: true,
  fires:
    "A plan rebuilds, deletes or stops more sites than the policy's `maxDisruptedSites` (1). Its subject is `plan`.",
  why: 'One edit to shared defaults can take a whole fleet down at once.',
  fix: "change fewer sites in one plan, or raise the policy's maxDisruptedSites",
  *check(snapshot, { maxDisruptedSites }) {
    const disrupted = siteChanges(snapshot)
      .filter(({ change }) => change === 'rebuild' || change === 'delete' || change === 'downtime')
      .map(({ site }) => site);
    if (disrupted.length <= maxDisruptedSites) return;
    yield {
      subject: 'plan',
      message: `the plan disrupts more sites than the ${maxDisruptedSites} allowed: ${listed(disrupted)}`,
      values: { disruptedSites: disrupted.length, maxDisruptedSites },
    };
  },
};
