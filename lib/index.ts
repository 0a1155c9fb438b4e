export { CeFleet } from './constructs/fleet';
export { CeNode } from './constructs/node';
export type * from './spec/types';
export { CeSite } from './constructs/site';
export { CeValidator, type CeValidatorOptions } from './constructs/validator';
export * from './constructs/volterra/bindings';
export * from './tools';
