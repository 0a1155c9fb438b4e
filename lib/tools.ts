// Everything that works without CDKTF.
export { assess, check, readPolicy, type CheckOptions } from './api';
export { DEFAULT_IMAGE, VOLTERRA_NODE_IMAGE, type BootFormat, type MarketplaceImage } from './core/azure';
export { CeError } from './core/errors';
export type { Finding } from './core/findings';
export { MATRIX, type Assessment, type Install, type Observation } from './core/matrix';
export type { Acknowledgement, Policy, ResolvedPolicy } from './core/policy';
export type { FindingValues, Rule, Severity, Violation } from './core/rule';
export { blocksAt, isNew, numberAt, textAt, UNKNOWN, valueAt } from './core/snapshot';
export type { Action, Resource, Snapshot, Value } from './core/snapshot';
export { compareVersions, type PinName, type Pins } from './core/versions';
export type { SiteChange } from './rules/ce/changes';
export type { Report } from './rules/report';
