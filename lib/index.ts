export { CeFleet } from './constructs/fleet';
export { CeNode } from './constructs/node';
export type * from './constructs/props/types';
export { CeSite } from './constructs/site';
export { CeValidator, type CeValidatorOptions } from './constructs/validator';
export * from './constructs/volterra';
export * from './tools';
