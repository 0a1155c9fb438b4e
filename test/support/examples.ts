import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempFolder } from './temp';

export const ROOT = resolve(__dirname, '../..');

const NODE_FLAGS = JSON.parse(readFileSync(join(ROOT, 'cdktf.json'), 'utf8'))
  .app.split(' ')
  .slice(1, -1);

export const WORKING_EXAMPLES = readdirSync(join(ROOT, 'examples'))
  .filter((file) => file.endsWith('.ts') && file !== 'landing-zone.ts' && file !== 'failing-pair.ts')
  .map((file) => file.replace(/\.ts$/, ''));

/** Runs an example as `cdktf synth` would. It imports the built package by its name. */
export function runExample(name) {
  const outdir = tempFolder();
  const env = { ...process.env, CDKTF_OUTDIR: outdir };
  const args = [...NODE_FLAGS, `examples/${name}.ts`];
  return { outdir, ...spawnSync(process.execPath, args, { cwd: ROOT, env, encoding: 'utf8' }) };
}
