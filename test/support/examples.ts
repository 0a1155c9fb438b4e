import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { tempFolder } from './temp';

export const ROOT = resolve(__dirname, '../..');

export const WORKING_EXAMPLES = readdirSync(join(ROOT, 'examples'))
  .filter((file) => file.endsWith('.ts') && file !== 'landing-zone.ts' && file !== 'failing-pair.ts')
  .map((file) => file.replace(/\.ts$/, ''));

/** Runs an example as `cdktf synth` would. It imports the built package by its name. */
export function runExample(name) {
  const outdir = tempFolder();
  const env = { ...process.env, CDKTF_OUTDIR: outdir };
  return {
    outdir,
    ...spawnSync(process.execPath, ['--import', 'tsx', `examples/${name}.ts`], { cwd: ROOT, env, encoding: 'utf8' }),
  };
}
