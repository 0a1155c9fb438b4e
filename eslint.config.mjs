import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const cdktf = { regex: '^(cdktf|constructs|@cdktf/)', message: 'Only lib/constructs may load CDKTF.' };
const barrel = { regex: '^@cdktf/provider-azurerm(/lib)?$', message: 'The barrel takes seconds to load.' };
const network = { regex: '^(undici|(node:)?(https?|http2|net|tls|dns|dgram))$', message: 'Only lib/xc may connect.' };
const io = { regex: '^(node:)?(fs|child_process)', message: 'This layer does no I/O.' };

function layer(files, mayImport, ...banned) {
  const others = ['core', 'rules', 'terraform', 'xc', 'constructs', 'cli'].filter((name) => !mayImport.includes(name));
  const layers = { regex: `^\\..*/(${others.join('|')})/`, message: 'See the layers in docs/architecture.md.' };
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns: [layers, ...banned] }] } };
}

export default defineConfig(
  { ignores: ['dist', 'cdktf.out', '.engines'] },
  js.configs.recommended,
  tseslint.configs.strict,
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off', 'no-undef': 'off' } },
  layer('lib/core/**', ['core'], cdktf, network, io),
  layer('lib/rules/**', ['core'], cdktf, network, io),
  layer('lib/terraform/**', ['core'], cdktf, network),
  layer('lib/xc/**', ['core'], cdktf),
  layer('lib/constructs/**', ['core', 'rules', 'terraform'], barrel, network),
  layer('lib/cli/**', ['core', 'rules', 'terraform', 'xc'], cdktf, network),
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
