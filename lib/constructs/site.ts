import { Construct } from 'constructs';
import { allAsText, asText, fingerprint } from './escape';
import { siteFixedInputs } from './fixed-inputs';
import { guarded } from './guarded';
import { logicalId, nodeName, tokenName } from './names';
import { CeNode, memberOfSite } from './node';
import { checkProps, pathOf } from './props/check';
import { defaultsFor, zonesOf } from './props/defaults';
import type { CeSiteProps } from './props/types';
import { siteRecord } from './records';
import { watch } from './validator';
import { VolterraRegistrationApproval, VolterraSite, VolterraToken } from './volterra';

/** @internal Props that a fleet has checked, together with those of its other sites. */
export const checkedByFleet = new WeakSet<CeSiteProps>();

/** A Secure Mesh v2 site with its tokens and its Azure nodes. */
export class CeSite extends Construct {
  readonly name: string;
  readonly generation: number;
  /** Refer to `site.name` from objects that must be created after the site. */
  readonly site: VolterraSite;
  readonly nodes: readonly [CeNode, ...CeNode[]];
  /** One for each node. */
  readonly tokens: readonly VolterraToken[];
  /** One for each node that boots from `config.yaml`; a JWT needs none. */
  readonly approvals: readonly VolterraRegistrationApproval[];

  constructor(scope: Construct, id: string, props: CeSiteProps) {
    if (!checkedByFleet.has(props)) checkProps(scope, id, [{ kind: 'site', path: pathOf(scope, id), props }]);
    super(scope, id);
    watch(this);

    const { name, softwareVersion, osVersion, nodeCount = 1, siteSettings = {}, volterraProvider: provider } = props;
    const { generation, bootFormat } = defaultsFor(props);
    const labels = Object.keys(props.labels ?? {}).length > 0 ? allAsText(props.labels) : undefined;
    const description = props.description ? asText(props.description) : undefined;
    const record = siteRecord(this, {
      name,
      generation,
      dependsOn: props.dependsOn,
      fixed: siteFixedInputs(props),
      pins: { softwareVersion, osVersion },
      holdPins: props.onVersionChange !== 'upgrade',
      // A hash, because site settings can hold passwords and Terraform prints a record's output.
      settings: {
        labels,
        description,
        siteSettings: Object.keys(siteSettings).length > 0 ? fingerprint(siteSettings) : undefined,
      },
    });

    const settings = allAsText(siteSettings);
    const config = {
      name,
      softwareVersion,
      osVersion,
      highAvailability: nodeCount === 3,
      labels,
      description,
      settings,
      provider,
    };
    // Never updated: the server refuses a changed pin, and any update can erase the node list.
    const site = guarded(new VolterraSite(this, 'site', config), logicalId(name), {
      ignoring: 'all',
      replacedWith: [record],
    });
    const madeWithSite = { ignoring: 'all', replacedWith: [record, site] } as const;

    const usesJwt = bootFormat === 'user-data';
    const zones = zonesOf(props);
    const nodes: CeNode[] = [];
    const tokens: VolterraToken[] = [];
    const approvals: VolterraRegistrationApproval[] = [];
    for (let index = 0; index < nodeCount; index++) {
      const hostname = nodeName(name, index);
      const tokenConfig = { name: tokenName(name, generation, index), siteName: usesJwt ? name : undefined, provider };
      const token = guarded(new VolterraToken(this, `token-${index}`, tokenConfig), logicalId(hostname), madeWithSite);
      const nodeProps = {
        ...props,
        name: hostname,
        siteName: name,
        zone: zones[index],
        outsidePrivateIp: props.outsidePrivateIps?.[index],
        insidePrivateIp: props.insidePrivateIps?.[index],
        additionalNics: props.additionalNics?.map(({ subnetId, privateIps }) => ({
          subnetId,
          privateIp: privateIps?.[index],
        })),
      };
      const node = new CeNode(
        this,
        `node-${index}`,
        memberOfSite(nodeProps, { record, site, token, previousVm: nodes.at(-1)?.vm }),
      );
      tokens.push(token);
      nodes.push(node);
      if (usesJwt) continue;
      const approvalConfig = { clusterName: name, clusterSize: nodeCount, hostname, provider };
      const approval = new VolterraRegistrationApproval(this, `approval-${index}`, approvalConfig);
      approvals.push(guarded(approval, logicalId(hostname), { ...madeWithSite, after: [node.vm] }));
    }

    this.name = name;
    this.generation = generation;
    this.site = site;
    this.nodes = nodes as [CeNode, ...CeNode[]];
    this.tokens = tokens;
    this.approvals = approvals;
  }
}
