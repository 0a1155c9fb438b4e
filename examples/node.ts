// The Azure half alone, for a site that another team manages.
import { App, TerraformVariable } from 'cdktf';
import { CeNode } from 'cdktf-f5xc-ce';
import { azureStack, region } from './landing-zone';

const app = new App();
const { stack, sshPublicKey } = azureStack(app, 'node');
const token = new TerraformVariable(stack, 'registration_token', { type: 'string', sensitive: true });

new CeNode(stack, 'west-0', {
  name: 'west-0',
  siteName: 'west',
  registrationToken: token.stringValue,
  // What that site installs. The disk is checked against these.
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 80,
  sshPublicKey,
  ...region(stack, 'westus2', '10.10'),
});

app.synth();
