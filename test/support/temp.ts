import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A folder that is removed when the test file ends. */
export function tempFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'ce-test-')));
  return folders.at(-1);
}

export function tempFile(content, name = 'input.json') {
  const path = join(tempFolder(), name);
  writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return path;
}
