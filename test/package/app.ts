// A user's app, compiled strictly against the installed package. CI also runs it with cdktn in place of cdktf.
import { AzurermProvider } from '@cdktf/provider-azurerm/lib/provider';
import { ResourceGroup } from '@cdktf/provider-azurerm/lib/resource-group';
import { App, TerraformOutput, TerraformStack, TerraformVariable } from 'cdktf';
import { CeSite, CeValidator, VOLTERRA_NODE_IMAGE, VolterraProvider } from 'cdktf-f5xc-ce';
import type { CeNodeProps, CeSiteProps } from 'cdktf-f5xc-ce';

// Compiles only while sites and nodes both require the two pins and the disk.
type Demanded = 'softwareVersion' | 'osVersion' | 'diskSizeGb';
export const demanded = (props: CeSiteProps | CeNodeProps): Required<Pick<CeSiteProps, Demanded>> => props;

const app = new App();
CeValidator.attach(app, { severity: { 'ce/untested': 'error' } });

const network = new TerraformStack(app, 'network');
new AzurermProvider(network, 'azurerm', { features: [{}] });
const group = new ResourceGroup(network, 'group', { name: 'edge', location: 'eastus' });

const stack = new TerraformStack(app, 'edge');
const site = new CeSite(stack, 'east', {
  name: 'east',
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 80,
  image: VOLTERRA_NODE_IMAGE,
  location: 'eastus',
  resourceGroupName: group.name,
  outsideSubnetId: new TerraformVariable(stack, 'subnet_id', {}).stringValue,
  sshPublicKey: new TerraformVariable(stack, 'ssh_public_key', {}).stringValue,
  tags: { group: `in ${group.name}` },
  azurermProvider: new AzurermProvider(stack, 'azurerm', { features: [{}] }),
  volterraProvider: new VolterraProvider(stack, 'volterra'),
});
new TerraformOutput(stack, 'address', { value: site.nodes[0].publicIpAddress });

if (process.argv.includes('--smuggle')) site.nodes[0].vm.addOverride('os_disk.disk_size_gb', 31);
app.synth();
