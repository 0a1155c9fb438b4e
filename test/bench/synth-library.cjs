const { CeFleet } = require('cdktf-f5xc-ce');
const { SITE, siteNames, synthesize } = require('./synth-common.cjs');

synthesize(
  (stack) =>
    new CeFleet(stack, 'fleet', { defaults: SITE, sites: Object.fromEntries(siteNames.map((name) => [name, {}])) }),
);
