import { LinuxVirtualMachine } from '@cdktf/provider-azurerm/lib/linux-virtual-machine';
import type { NetworkInterface } from '@cdktf/provider-azurerm/lib/network-interface';
import type { NetworkSecurityGroup } from '@cdktf/provider-azurerm/lib/network-security-group';
import type { PublicIp } from '@cdktf/provider-azurerm/lib/public-ip';
import type { TerraformResource } from 'cdktf';
import { Construct } from 'constructs';
import type { BootFormat } from '../core/azure';
import { VM_TAGS } from '../core/conventions';
import { customData } from './boot';
import { allAsText, asOperand, asText } from './escape';
import { nodeFixedInputs } from './fixed-inputs';
import { addressOf, guarded, localReference } from './guarded';
import { agreementFor } from './marketplace';
import { logicalId } from './names';
import { createNetwork } from './network';
import { checkProps, pathOf } from './props/check';
import { ADMIN_USERNAME, defaultsFor, isCustom, planOf } from './props/defaults';
import type { CeNodeProps } from './props/types';
import { diskRecord, nodeRecord } from './records';
import { watch } from './validator';

/** What a `CeSite` gives each of its nodes. */
interface Membership {
  readonly record: TerraformResource;
  readonly site: TerraformResource;
  readonly token: TerraformResource;
  readonly previousVm?: TerraformResource;
}

const memberships = new WeakMap<CeNodeProps, Membership>();

/** @internal */
export function memberOfSite(props: Omit<CeNodeProps, 'registrationToken'>, membership: Membership): CeNodeProps {
  const member = { ...props, registrationToken: localReference(membership.token, 'id') };
  memberships.set(member, membership);
  return member;
}

// The record refuses an edit of these. Ignoring them too keeps the VM when a reference is unknown at plan time, and
// the record can only judge it during apply.
const READ_AT_CREATION = [
  'custom_data',
  'admin_ssh_key',
  'location',
  'resource_group_name',
  'zone',
  'source_image_id',
  'source_image_reference',
  'plan',
  'network_interface_ids',
  'os_disk[0].storage_account_type',
];

/**
 * The Azure half of one Customer Edge node. On its own, it joins a site that is managed elsewhere. A new VM cannot
 * register under its old site, so recreate that site whenever you raise `generation`.
 */
export class CeNode extends Construct {
  /** The VM's name and hostname. */
  readonly name: string;
  readonly siteName: string;
  readonly vm: LinuxVirtualMachine;
  /** Outside first, then inside, then any others. */
  readonly networkInterfaces: readonly [NetworkInterface, ...NetworkInterface[]];
  readonly publicIp?: PublicIp;
  /** Absent when you bring your own. */
  readonly securityGroup?: NetworkSecurityGroup;

  constructor(scope: Construct, id: string, props: CeNodeProps) {
    const membership = memberships.get(props);
    if (!membership) checkProps(scope, id, [{ kind: 'node', path: pathOf(scope, id), props }]);
    super(scope, id);
    if (!membership) watch(this);

    const { name, siteName, diskSizeGb, dependsOn, azurermProvider: provider } = props;
    const { image, bootFormat, vmSize, diskType, generation } = defaultsFor(props);
    const record =
      membership?.record ?? nodeRecord(this, { name, generation, dependsOn, fixed: nodeFixedInputs(props) });
    const network = createNetwork(this, props, record);
    const plan = planOf(image);
    const agreement = props.acceptMarketplaceTerms && plan ? agreementFor(this, plan, provider) : undefined;

    const vm = new LinuxVirtualMachine(this, 'vm', {
      name,
      computerName: name,
      resourceGroupName: props.resourceGroupName,
      location: props.location,
      zone: props.zone,
      size: vmSize,
      networkInterfaceIds: network.nics.map((nic) => localReference(nic, 'id')),
      osDisk: { caching: 'ReadWrite', storageAccountType: diskType, diskSizeGb },
      ...(isCustom(image) ? { sourceImageId: image.id } : { sourceImageReference: image }),
      plan,
      adminUsername: ADMIN_USERNAME,
      disablePasswordAuthentication: true,
      adminSshKey: [{ username: ADMIN_USERNAME, publicKey: asText(props.sshPublicKey) }],
      // Until a node registers, the serial console is the only way in.
      bootDiagnostics: {},
      customData: customData(bootFormat as BootFormat, {
        siteName: asOperand(siteName),
        token: membership ? `${addressOf(membership.token)}.id` : asOperand(props.registrationToken),
        sshPublicKey: asOperand(props.sshPublicKey),
      }),
      tags: allAsText(props.tags),
      provider,
    });
    this.vm = guarded(vm, logicalId(name), {
      // Following the previous VM takes an HA site through a resize one node at a time.
      after: [network.association, agreement, membership?.previousVm],
      replacedWith: membership ? [record, membership.site] : [record],
      ignoring: READ_AT_CREATION,
      tags: {
        [VM_TAGS.site]: siteName,
        [VM_TAGS.softwareVersion]: props.softwareVersion,
        [VM_TAGS.osVersion]: props.osVersion,
      },
    });
    diskRecord(this, { name, siteName, generation, sizeGb: diskSizeGb, vm });

    this.name = name;
    this.siteName = siteName;
    this.networkInterfaces = network.nics;
    this.publicIp = network.publicIp;
    this.securityGroup = network.securityGroup;
  }

  get publicIpAddress(): string | undefined {
    return this.publicIp?.ipAddress;
  }

  get outsidePrivateIp(): string {
    return this.networkInterfaces[0].privateIpAddress;
  }

  get insidePrivateIp(): string | undefined {
    return this.networkInterfaces[1]?.privateIpAddress;
  }
}
