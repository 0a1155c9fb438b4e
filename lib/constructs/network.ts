import { NetworkInterface } from '@cdktf/provider-azurerm/lib/network-interface';
import { NetworkInterfaceSecurityGroupAssociation } from '@cdktf/provider-azurerm/lib/network-interface-security-group-association';
import { NetworkSecurityGroup } from '@cdktf/provider-azurerm/lib/network-security-group';
import { PublicIp } from '@cdktf/provider-azurerm/lib/public-ip';
import type { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { allAsText } from './escape';
import { guarded, localReference } from './guarded';
import { logicalId } from './names';
import { defaultsFor } from './props/defaults';
import type { CeNodeNic, CeNodeProps } from './props/types';
import { heldValue } from './records';

export interface NodeNetwork {
  readonly nics: readonly [NetworkInterface, ...NetworkInterface[]];
  readonly publicIp?: PublicIp;
  readonly securityGroup?: NetworkSecurityGroup;
  readonly association: TerraformResource;
}

export function createNetwork(scope: Construct, props: CeNodeProps, record: TerraformResource): NodeNetwork {
  const { name, zone, azurermProvider: provider } = props;
  const defaults = defaultsFor(props);
  // A reference that is unknown at plan time would plan a replacement of everything placed by it.
  const settled = (prop: 'location' | 'resourceGroupName') =>
    props[prop].includes('${') ? heldValue(record, prop) : props[prop];
  const placed = (role: string) => ({
    name: `${name}-${role}`,
    location: settled('location'),
    resourceGroupName: settled('resourceGroupName'),
    tags: allAsText(props.tags),
    provider,
  });

  // The address and the group outlive a rebuild.
  const publicIp = defaults.publicIp
    ? new PublicIp(scope, 'public-ip', {
        ...placed('ip'),
        allocationMethod: 'Static',
        sku: 'Standard',
        zones: zone ? [zone] : undefined,
      })
    : undefined;
  const securityGroup = props.networkSecurityGroupId
    ? undefined
    : new NetworkSecurityGroup(scope, 'security-group', placed('nsg'));
  for (const resource of [publicIp, securityGroup])
    if (resource) guarded(resource, logicalId(name), { after: [record] });

  const createNic = (role: string, { subnetId, privateIp }: CeNodeNic, address?: PublicIp) => {
    const nic = new NetworkInterface(scope, role, {
      ...placed(role),
      ipForwardingEnabled: true,
      acceleratedNetworkingEnabled: defaults.acceleratedNetworking,
      ipConfiguration: [
        {
          name: 'primary',
          subnetId,
          privateIpAddressAllocation: privateIp ? 'Static' : 'Dynamic',
          privateIpAddress: privateIp,
          publicIpAddressId: address && localReference(address, 'id'),
        },
      ],
    });
    // Azure will not delete a public IP that a NIC still holds, and Terraform deletes before it updates.
    return guarded(nic, logicalId(name, role), { replacedWith: [record] });
  };
  const outside = createNic(
    'outside',
    { subnetId: props.outsideSubnetId, privateIp: props.outsidePrivateIp },
    publicIp,
  );
  const inside = props.insideSubnetId
    ? [createNic('inside', { subnetId: props.insideSubnetId, privateIp: props.insidePrivateIp })]
    : [];
  const further = (props.additionalNics ?? []).map((nic, index) => createNic(`nic${index + 2}`, nic));

  const association = new NetworkInterfaceSecurityGroupAssociation(scope, 'security-group-association', {
    networkInterfaceId: localReference(outside, 'id'),
    networkSecurityGroupId: securityGroup ? localReference(securityGroup, 'id') : String(props.networkSecurityGroupId),
    provider,
  });
  return {
    nics: [outside, ...inside, ...further],
    publicIp,
    securityGroup,
    association: guarded(association, logicalId(name)),
  };
}
