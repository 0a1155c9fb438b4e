// Disposable sites that try new versions before the fleet gets them. Give them the disk that the fleet has.
import { App } from 'cdktf';
import { CeTrial, CeValidator, readPolicy } from 'cdktf-f5xc-ce';
import { existsSync } from 'node:fs';
import { edgeStack, region } from './landing-zone';

const app = new App();
// A cell that "ce-fleet record --write" has put in the policy drops out.
if (existsSync('ce-fleet.json')) CeValidator.attach(app, readPolicy('ce-fleet.json'));
const { stack, sshPublicKey } = edgeStack(app, 'trial');

new CeTrial(stack, 'trial', {
  name: 'trial',
  defaults: { sshPublicKey, ...region(stack, 'westus2', '10.90') },
  softwareVersions: ['crt-20260201-0179', 'crt-20260801-0205'],
  osVersions: ['9.2026.14', '9.2026.17'],
  diskSizesGb: [80],
});

app.synth();
