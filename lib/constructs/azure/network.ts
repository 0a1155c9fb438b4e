import { NetworkInterface } from '@cdktf/provider-azurerm/lib/network-interface';
import { NetworkInterfaceSecurityGroupAssociation } from '@cdktf/provider-azurerm/lib/network-interface-security-group-association';
import { NetworkSecurityGroup } from '@cdktf/provider-azurerm/lib/network-security-group';
import { PublicIp } from '@cdktf/provider-azurerm/lib/public-ip';
import type { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { logicalId } from '../../spec/names';
import { holdsExpression } from '../../spec/references';
import type { NicSpec, NodeSpec } from '../../spec/resolve';
import { allAsText } from '../cdktf/escape';
import { guarded, localReference } from '../lifecycle/guarded';
import { heldValue } from '../lifecycle/records';

export interface NodeNetwork {
  readonly nics: readonly [NetworkInterface, ...NetworkInterface[]];
  readonly publicIp?: PublicIp;
  readonly securityGroup?: NetworkSecurityGroup;
  readonly association: TerraformResource;
}

export function createNetwork(
  scope: Construct,
  spec: NodeSpec,
  record: TerraformResource,
  triggers: readonly TerraformResource[],
): NodeNetwork {
  const { name, zone, azurermProvider: provider } = spec;
  // A reference that is unknown at plan time would plan a replacement of everything placed by it.
  const settled = (prop: 'location' | 'resourceGroupName') =>
    holdsExpression(spec[prop]) ? heldValue(record, prop) : spec[prop];
  const placed = (role: string) => ({
    name: `${name}-${role}`,
    location: settled('location'),
    resourceGroupName: settled('resourceGroupName'),
    tags: allAsText(spec.tags),
    provider,
  });

  // The address and the group outlive a rebuild.
  const publicIp = spec.publicIp
    ? new PublicIp(scope, 'public-ip', {
        ...placed('ip'),
        allocationMethod: 'Static',
        sku: 'Standard',
        zones: zone ? [zone] : undefined,
      })
    : undefined;
  const securityGroup = spec.networkSecurityGroupId
    ? undefined
    : new NetworkSecurityGroup(scope, 'security-group', placed('nsg'));
  for (const resource of [publicIp, securityGroup])
    if (resource) guarded(resource, logicalId(name), { after: [record] });

  const createNic = ({ role, subnetId, privateIp }: NicSpec, address?: PublicIp) => {
    const nic = new NetworkInterface(scope, role, {
      ...placed(role),
      ipForwardingEnabled: true,
      acceleratedNetworkingEnabled: spec.acceleratedNetworking,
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
    return guarded(nic, logicalId(name, role), { replacedWith: [record, ...triggers] });
  };
  const [first, ...further] = spec.nics;
  const outside = createNic(first, publicIp);

  const association = new NetworkInterfaceSecurityGroupAssociation(scope, 'security-group-association', {
    networkInterfaceId: localReference(outside, 'id'),
    networkSecurityGroupId: securityGroup ? localReference(securityGroup, 'id') : String(spec.networkSecurityGroupId),
    provider,
  });
  return {
    nics: [outside, ...further.map((nic) => createNic(nic))],
    publicIp,
    securityGroup,
    association: guarded(association, logicalId(name)),
  };
}
