// One single-node site.
import { App, TerraformOutput } from 'cdktf';
import { CeSite } from 'cdktf-f5xc-ce';
import { edgeStack, region } from './landing-zone';

const app = new App();
const { stack, sshPublicKey } = edgeStack(app, 'site');

const site = new CeSite(stack, 'east', {
  name: 'east',
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 80,
  sshPublicKey,
  acceptMarketplaceTerms: true,
  ...region(stack, 'eastus', '10.10'),
});

new TerraformOutput(stack, 'public_ip', { value: site.nodes[0].publicIpAddress });

app.synth();
