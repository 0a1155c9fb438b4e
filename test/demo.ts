// A rollout against the stand-in tenant, with minutes passing in tenths of a second.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { run } from '../lib/cli/program';
import { Tenant, TOKEN } from './stand-ins/tenant';
import { site, state, vm } from './support/plans';
import { NEW_BUILD, NEW_OS, OLD_BUILD, OLD_OS } from './support/props';

const SPEED = 600;

async function demo() {
  const start = Date.now();
  const clock = { now: () => start + (Date.now() - start) * SPEED, sleep: (ms) => setTimeout(ms / SPEED) };
  const tenant = await new Tenant(clock).start();
  tenant.add('canary', OLD_BUILD, OLD_OS);
  tenant.add('east', OLD_BUILD, OLD_OS, { courses: ['fails-then-succeeds'] });
  tenant.add('europe', OLD_BUILD, NEW_OS);
  tenant.add('north', NEW_BUILD, NEW_OS);
  tenant.add('west', OLD_BUILD, NEW_OS);

  const folder = mkdtempSync(join(tmpdir(), 'ce-demo-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  process.chdir(folder);
  const resources = [...tenant.sites.keys()].flatMap((name) => [site(name), vm(`${name}-0`, { site: name })]);
  writeFileSync('state.json', JSON.stringify(state(resources)));

  const { TERM, NO_COLOR, CI } = process.env;
  const env = { TERM, NO_COLOR, CI, XC_API_URL: tenant.url, XC_API_TOKEN: TOKEN };
  console.log(`SIMULATED: a stand-in tenant on loopback, at ${SPEED} times real speed. Nothing reaches F5 or Azure.`);
  for (const command of ['status state.json', 'upgrade state.json --yes --parallel 2', 'status state.json']) {
    console.log(`\n$ ce-fleet ${command}`);
    process.exitCode = await run(command.split(' '), { stdout: process.stdout, stderr: process.stderr, env, clock });
  }
  console.log('\nSIMULATED: that was the stand-in tenant.');
  await tenant.stop();
}

void demo();
