// What the examples take for granted: providers, state, an SSH key and a network. You probably have your own.
import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider';
import { ResourceGroup } from '@cdktf/provider-azurerm/lib/resource-group';
import { Subnet } from '@cdktf/provider-azurerm/lib/subnet';
import { VirtualNetwork } from '@cdktf/provider-azurerm/lib/virtual-network';
import { TerraformStack, TerraformVariable, type App } from 'cdktf';
import { VolterraProvider } from 'cdktf-f5xc-ce';

export function azureStack(app: App, name: string) {
  const stack = new TerraformStack(app, name);
  // State is local until you name a backend, as in:
  // new AzurermBackend(stack, { resourceGroupName, storageAccountName, containerName: 'tfstate', key: name });
  new AzurermProvider(stack, 'azurerm', { features: [{}] });
  // The bindings ask for exactly 4.55.0, and get no more releases.
  stack.addOverride('terraform.required_providers.azurerm.version', '~> 4.55');
  const sshPublicKey = new TerraformVariable(stack, 'ssh_public_key', { type: 'string' }).stringValue;
  return { stack, sshPublicKey };
}

/** With the tenant named, ce-fleet refuses to act on another one. */
export function edgeStack(app: App, name: string) {
  const { stack, sshPublicKey } = azureStack(app, name);
  new VolterraProvider(stack, 'volterra', { url: 'https://example.console.ves.volterra.io/api' });
  return { stack, sshPublicKey };
}

/** A resource group and a network in one region. `prefix` is the first two octets of its addresses. */
export function network(stack: TerraformStack, location: string, prefix: string) {
  const name = `${stack.node.id}-${location}`;
  const resourceGroupName = new ResourceGroup(stack, `${location}-group`, { name, location }).name;
  const { name: virtualNetworkName } = new VirtualNetwork(stack, `${location}-network`, {
    name,
    location,
    resourceGroupName,
    addressSpace: [`${prefix}.0.0/16`],
  });
  const subnet = (role: string, octet: number) =>
    new Subnet(stack, `${location}-${role}`, {
      name: role,
      resourceGroupName,
      virtualNetworkName,
      addressPrefixes: [`${prefix}.${octet}.0/24`],
    }).id;
  return { location, resourceGroupName, subnet };
}

/** The props that place a site with two NICs. */
export function region(stack: TerraformStack, location: string, prefix: string) {
  const { subnet, ...place } = network(stack, location, prefix);
  return { ...place, outsideSubnetId: subnet('outside', 1), insideSubnetId: subnet('inside', 2) };
}
