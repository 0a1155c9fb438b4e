import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { recordOf } from '../core/collections';
import { messageOf, refuse } from '../core/errors';
import type { Rule } from '../core/rule';
import { printable } from '../core/text';

// The compiler would turn a literal import() into require(), which cannot load a module that awaits.
const nativeImport = new Function('url', 'return import(url)') as (url: string) => Promise<unknown>;

async function load(file: string): Promise<unknown> {
  try {
    return createRequire(__filename)(file);
  } catch (error) {
    if (!String(recordOf(error).code).startsWith('ERR_REQUIRE_')) throw error;
    return nativeImport(pathToFileURL(file).href);
  }
}

/** Runs the module that `--rules` names. Nothing else makes the command load code. */
export async function loadRules(path: string): Promise<Rule[]> {
  const file = resolve(path);
  if (!existsSync(file)) refuse(`${printable(path)} does not exist. Check the path.`);
  const loaded = await load(file).catch((error: unknown) => {
    const hint = /\.[cm]?ts$/.test(file) ? ' For TypeScript, set NODE_OPTIONS="--import tsx".' : '';
    return refuse(
      `${printable(path)} could not be loaded: ${printable(messageOf(error).split('\n')[0] ?? '')}.${hint}`,
    );
  });
  const rules = recordOf(loaded).default ?? loaded;
  return Array.isArray(rules)
    ? (rules as Rule[])
    : refuse(`${printable(path)} must have a list of rules as its default export.`);
}
