// Fails on purpose: this pair leaves a site stuck on the 31 GB that the volterra-node image has by default.
import { App } from 'cdktf';
import { CeSite, VOLTERRA_NODE_IMAGE } from 'cdktf-f5xc-ce';
import { edgeStack, region } from './landing-zone';

const app = new App();
const { stack, sshPublicKey } = edgeStack(app, 'edge');

new CeSite(stack, 'east', {
  name: 'east',
  softwareVersion: 'crt-20260201-0179',
  osVersion: '9.2026.14',
  diskSizeGb: 31,
  image: VOLTERRA_NODE_IMAGE,
  sshPublicKey,
  ...region(stack, 'eastus', '10.10'),
});

app.synth();
