// The program behind 0.1.0.tf.json, which is what that release synthesized for it. Never change either.
import { TerraformVariable } from 'cdktf';
import { VOLTERRA_NODE_IMAGE } from '../../../lib';
import { OLD_BUILD, subnetId } from '../../support/props';
import { addNode, addSite } from '../../support/stacks';

/** `edits` holds further props by site or node. */
export function releasedProgram(stack, edits: any = {}) {
  const insideSubnetId = new TerraformVariable(stack, 'inside', { default: subnetId('inside') }).stringValue;
  addSite(stack, { name: 'plain', ...edits.plain });
  addSite(stack, {
    name: 'ha',
    nodeCount: 3,
    onVersionChange: 'upgrade',
    softwareVersion: OLD_BUILD,
    insideSubnetId,
    labels: { tier: 'gold' },
    description: 'Three nodes',
    siteSettings: { tunnel_type: 'SITE_TO_SITE_TUNNEL_SSL' },
    ...edits.ha,
  });
  addSite(stack, { name: 'old', image: VOLTERRA_NODE_IMAGE, tags: { team: 'edge' }, ...edits.old });
  addNode(stack, edits.node);
}
