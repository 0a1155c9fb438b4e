// A disposable site for trying a pair before the fleet gets it. Give it the disk that the fleet has.
import { App } from 'cdktf';
import { CeSite, VolterraProvider } from 'cdktf-f5xc-ce';
import { azureStack, region } from './landing-zone';

const app = new App();
const { stack, sshPublicKey } = azureStack(app, 'trial');
new VolterraProvider(stack, 'volterra');

new CeSite(stack, 'trial', {
  name: 'trial',
  // The matrix knows nothing of this pair, so synth warns.
  softwareVersion: 'crt-20260801-0205',
  osVersion: '9.2026.17',
  diskSizeGb: 80,
  sshPublicKey,
  ...region(stack, 'westus2', '10.90'),
});

app.synth();
