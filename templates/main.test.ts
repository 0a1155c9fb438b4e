import { expect, test } from '@jest/globals';
import { Testing } from 'cdktf';
import { check, readPolicy, VolterraSite } from 'cdktf-f5xc-ce';
import { stack } from './main';

test('the stack has a site', () => {
  expect(Testing.toHaveResource(Testing.synth(stack), VolterraSite.tfResourceType)).toBe(true);
});

test('no finding is left unacknowledged', () => {
  const { findings } = check(JSON.parse(Testing.synth(stack)), { policy: readPolicy('ce-fleet.json') });
  expect(findings.filter((finding) => !finding.acknowledged)).toEqual([]);
});
