// Everything that works without CDKTF.
export { assess, check, readPolicy, type CheckOptions } from './api';
export {
  DEFAULT_IMAGE,
  VOLTERRA_NODE_IMAGE,
  type BootFormat,
  type CustomImage,
  type MarketplaceImage,
} from './spec/azure';
export { CeError } from './core/errors';
export type { Finding } from './core/findings';
export { MATRIX, type Assessment, type Install, type Observation } from './core/matrix';
export type { Acknowledgement, Policy, ResolvedPolicy, Severity, SitePolicy } from './core/policy';
export type { FindingValues, Rule, Violation } from './core/rule';
export { blocksAt, isNew, numberAt, resourcesOf, textAt, UNKNOWN, valueAt } from './core/snapshot';
export type { Action, ProviderConfiguration, Resource, Snapshot, Value } from './core/snapshot';
export { compareVersions, type PinName, type Pins } from './core/versions';
export type { SiteChange } from './fleet/changes';
export type { PinnedSite } from './fleet/targets';
export { fleetOf, type FleetNode, type FleetSite, type FleetView } from './fleet/view';
export type { Report } from './rules/report';
export { XcClient, type PreCheck } from './xc/api/client';
export type { Clock } from './xc/clock';
export { XcError } from './xc/api/errors';
export type { XcClientOptions } from './xc/api/http';
export type { LiveSite, LiveVersion } from './xc/api/live-site';
export { runUpgrade, type RolloutOptions, type RolloutResult } from './xc/rollout/run';
export { connectionFromEnvironment, type XcConnection } from './xc/api/credentials';
export type { SiteProgress, SiteUpgradeOptions } from './xc/rollout/site-upgrade';
export type { SiteState } from './xc/states';
export { fleetStatus, type SiteStatus } from './xc/status';
export { waitUntilSteady, type WaitOptions, type WaitResult } from './xc/wait';
export type { UpgradeStep } from './xc/rollout/steps';
export { planUpgrade, type Objections, type SitePlan, type UpgradePlanOptions } from './xc/rollout/plan';
