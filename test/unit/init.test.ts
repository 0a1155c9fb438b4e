import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../support/cli';
import { tempFolder } from '../support/temp';

// .ci/package.sh installs and runs the project. These are the cases around it.

function project(files) {
  const dir = tempFolder();
  for (const [name, text] of Object.entries<string>(files)) writeFileSync(join(dir, name), text);
  return { dir, read: (name) => readFileSync(join(dir, name), 'utf8') };
}

test('adds to package.json, keeps our source, and overwrites nothing else', async () => {
  const own = { name: 'mine', scripts: { test: 'vitest' }, dependencies: { 'cdktf-f5xc-ce': 'file:../ours.tgz' } };
  const { dir, read } = project({ 'package.json': JSON.stringify(own), 'main.ts': 'mine' });
  const { code, stdout } = await cli(['init', dir, '--pipeline', 'github']);
  expect([code, read('main.ts'), stdout]).toEqual([0, 'mine', expect.stringContaining('Left as they were: main.ts')]);
  expect(JSON.parse(read('package.json'))).toMatchObject({ ...own, scripts: { test: 'vitest', synth: 'cdktf synth' } });
  expect(read('.github/workflows/customer-edge.yml')).toContain('ce-fleet check');
  expect(read('.gitignore')).toContain('tfstate');
});

test('writes nothing beside a package.json that it cannot read', async () => {
  const { dir, read } = project({ 'package.json': '{ oops' });
  expect(await cli(['init', dir])).toMatchObject({ code: 1, stderr: expect.stringContaining('package.json') });
  expect(() => read('main.ts')).toThrow('ENOENT');
});
