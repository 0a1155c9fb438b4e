import { fileURLToPath } from 'node:url';

const project = (name, more) => ({
  displayName: name,
  rootDir: fileURLToPath(new URL('..', import.meta.url)),
  roots: ['<rootDir>/lib', `<rootDir>/test/${name}`],
  testMatch: ['**/*.test.ts'],
  transform: { '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023' } }] },
  ...more,
});

export default {
  projects: [project('unit'), project('engine', { globalSetup: '<rootDir>/test/support/install-engines.ts' })],
  reporters: ['default', '<rootDir>/support/closing-line.mjs'],
  // The engine tests mostly wait, so they overlap well even on two cores.
  maxWorkers: 3,
  testTimeout: 300_000,
};
