import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider';
import { App, TerraformStack, TerraformVariable } from 'cdktf';
import { CeFleet, CeValidator, readInventory, readPolicy, VolterraProvider } from 'cdktf-f5xc-ce';

const app = new App();
CeValidator.attach(app, readPolicy('ce-fleet.json'));
export const stack = new TerraformStack(app, 'edge');

// State is local until you name a backend, and a pipeline needs a remote one. Import AzurermBackend from 'cdktf':
// new AzurermBackend(stack, { resourceGroupName, storageAccountName, containerName: 'tfstate', key: 'edge' });

// Put your own tenant here. ce-fleet then refuses to act on any other.
new VolterraProvider(stack, 'volterra', { url: 'https://example.console.ves.volterra.io/api' });
new AzurermProvider(stack, 'azurerm', { features: [{}] });
// The bindings ask for exactly 4.55.0, and get no more releases.
stack.addOverride('terraform.required_providers.azurerm.version', '~> 4.55');

const variable = (name: string) => new TerraformVariable(stack, name, { type: 'string' }).stringValue;
const inventory = readInventory('sites.yaml');
const fromCode = { sshPublicKey: variable('ssh_public_key'), outsideSubnetId: variable('subnet_id') };
new CeFleet(stack, 'fleet', { ...inventory, defaults: { ...fromCode, ...inventory.defaults } });

app.synth();
