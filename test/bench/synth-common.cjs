const { AzurermProvider } = require('@cdktf/provider-azurerm/lib/provider');
const { App, TerraformStack, TerraformProvider } = require('cdktf');

const [count, outdir] = process.argv.slice(2);
const subnet = (name) =>
  `/subscriptions/0/resourceGroups/net/providers/Microsoft.Network/virtualNetworks/hub/subnets/${name}`;

exports.siteNames = Array.from({ length: Number(count) }, (_, at) => `site${at}`);

exports.SITE = {
  resourceGroupName: 'edge',
  location: 'eastus',
  sshPublicKey: `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${'A'.repeat(43)} bench`,
  outsideSubnetId: subnet('outside'),
  insideSubnetId: subnet('inside'),
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 80,
};

exports.synthesize = (build) => {
  const app = new App({ outdir });
  const stack = new TerraformStack(app, 'edge');
  new AzurermProvider(stack, 'azurerm', { features: [{}] });
  new TerraformProvider(stack, 'volterra', {
    terraformResourceType: 'volterra',
    terraformGeneratorMetadata: { providerName: 'volterra' },
  });
  build(stack);
  app.synth();
};
