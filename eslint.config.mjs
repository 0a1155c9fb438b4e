import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const cdktf = { regex: '^(cdktf|constructs|@cdktf/)', message: 'Only lib/constructs may load CDKTF.' };
const cdktfAtRunTime = { ...cdktf, allowTypeImports: true };
const barrel = { regex: '^@cdktf/provider-azurerm(/lib)?$', message: 'The barrel takes seconds to load.' };
const network = { regex: '^(undici|(node:)?(https?|http2|net|tls|dns|dgram))$', message: 'Only lib/xc may connect.' };
const io = { regex: '^(node:)?(fs|child_process)', message: 'This layer does no I/O.' };

const LAYERS = ['core', 'terraform', 'spec', 'fleet', 'rules', 'adopt', 'xc', 'constructs', 'cli'];

function layer(name, mayImport, ...banned) {
  const others = LAYERS.filter((each) => each !== name && !mayImport.includes(each));
  const message = 'See the layers in docs/architecture.md.';
  const layers = { regex: `^(\\.\\./)+((${others.join('|')})/|(index|tools|api|inventory)$)`, message };
  return {
    files: [`lib/${name}/**`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns: [layers, ...banned] }] },
  };
}

export default defineConfig(
  { ignores: ['dist', 'cdktf.out', '.engines'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  // A constructor's second signature is internal, and is stripped from the published types.
  { files: ['lib/constructs/*.ts', 'lib/xc/api/client.ts'], rules: { '@typescript-eslint/unified-signatures': 'off' } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off', 'no-undef': 'off' } },
  layer('core', [], cdktf, network, io),
  layer('terraform', ['core'], cdktf, network),
  layer('spec', ['core'], cdktfAtRunTime, network, io),
  layer('fleet', ['core', 'spec'], cdktf, network, io),
  layer('rules', ['core', 'spec', 'fleet'], cdktf, network, io),
  layer('adopt', ['core', 'spec', 'fleet'], cdktf, network, io),
  layer('xc', ['core', 'spec', 'fleet'], cdktf),
  layer('constructs', ['core', 'spec', 'fleet', 'rules', 'terraform'], barrel, network),
  layer('cli', ['core', 'terraform', 'spec', 'fleet', 'rules', 'adopt', 'xc'], cdktf, network),
  {
    files: ['lib/**'],
    ignores: ['lib/cli/**'],
    rules: {
      'no-console': 'error',
      'no-restricted-globals': ['error', 'fetch'],
      'no-restricted-properties': [
        'error',
        ...['exit', 'exitCode', 'stdout', 'stderr'].map((property) => ({ object: 'process', property })),
      ],
    },
  },
);
