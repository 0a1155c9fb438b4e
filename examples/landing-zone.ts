// What the examples take for granted: providers, an SSH key and a network. You probably have your own.
import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider';
import { ResourceGroup } from '@cdktf/provider-azurerm/lib/resource-group';
import { Subnet } from '@cdktf/provider-azurerm/lib/subnet';
import { VirtualNetwork } from '@cdktf/provider-azurerm/lib/virtual-network';
import { TerraformStack, TerraformVariable, type App } from 'cdktf';

export function azureStack(app: App, name: string) {
  const stack = new TerraformStack(app, name);
  new AzurermProvider(stack, 'azurerm', { features: [{}] });
  // The bindings ask for exactly 4.55.0, and get no more releases.
  stack.addOverride('terraform.required_providers.azurerm.version', '~> 4.55');
  const sshPublicKey = new TerraformVariable(stack, 'ssh_public_key', { type: 'string' }).stringValue;
  return { stack, sshPublicKey };
}

/** A resource group and a network in one region. `prefix` is the first two octets of its addresses. */
export function region(stack: TerraformStack, location: string, prefix: string) {
  const name = `${stack.node.id}-${location}`;
  const resourceGroupName = new ResourceGroup(stack, `${location}-group`, { name, location }).name;
  const network = new VirtualNetwork(stack, `${location}-network`, {
    name,
    location,
    resourceGroupName,
    addressSpace: [`${prefix}.0.0/16`],
  });
  const subnet = (role: string, octet: number) =>
    new Subnet(stack, `${location}-${role}`, {
      name: role,
      resourceGroupName,
      virtualNetworkName: network.name,
      addressPrefixes: [`${prefix}.${octet}.0/24`],
    }).id;
  return { location, resourceGroupName, outsideSubnetId: subnet('outside', 1), insideSubnetId: subnet('inside', 2) };
}
