import type { ResolvedPolicy } from '../../core/policy';
import type { Pack, Rule, Violation } from '../../core/rule';
import { isNew, resourcesOf, textAt, UNKNOWN, valueAt, type Snapshot, type Value } from '../../core/snapshot';
import { show } from '../../core/text';
import releases from './aks-arc.json';

const CLUSTER_TYPE = 'microsoft.hybridcontainerservice/provisionedclusterinstances';

/** azapi 2 has an object as its body, and azapi 1 a JSON string. */
function versionIn(values: Value): Value {
  const body = valueAt(values, 'body');
  try {
    return valueAt(typeof body === 'string' ? (JSON.parse(body) as Value) : body, 'properties', 'kubernetesVersion');
  } catch {
    return UNKNOWN;
  }
}

function parse(version: Value) {
  const [, major, minor, patch] = (typeof version === 'string' && /^v?(\d+)\.(\d+)\.(\d+)$/.exec(version)) || [];
  return patch === undefined
    ? undefined
    : { text: `${major}.${minor}.${patch}`, major: Number(major), minor: Number(minor), patch: Number(patch) };
}

function clustersOf(snapshot: Snapshot) {
  return resourcesOf(snapshot, 'azapi_resource')
    .filter(({ after }) => textAt(after, 'type')?.split('@')[0]?.toLowerCase() === CLUSTER_TYPE)
    .map((resource) => ({
      resource,
      to: parse(versionIn(resource.after)),
      from: resource.action === 'update' ? parse(versionIn(resource.before)) : undefined,
    }));
}

function releaseOf({ packs }: ResolvedPolicy) {
  const name = packs['aks-arc']?.release;
  return { name, versions: releases.find((row) => name !== undefined && row.releases.includes(name))?.versions };
}

const unpinned: Rule = {
  id: 'aks-arc/unpinned',
  severity: 'error',
  fires: "A cluster's `kubernetesVersion` is absent, empty, not one exact version, or not known yet.",
  why: 'The platform then chooses the version, and its choice moves with each Azure Local release.',
  fix: 'set body.properties.kubernetesVersion to an exact version, such as 1.32.9',
  *check(snapshot) {
    for (const { resource, to } of clustersOf(snapshot)) {
      if (to) continue;
      const version = versionIn(resource.after);
      const state =
        version === UNKNOWN
          ? 'not known yet, so it cannot be checked'
          : version
            ? `${show(version)}, not an exact version`
            : 'not set';
      yield { resource, message: `the Kubernetes version is ${state}` };
    }
  },
};

const unsupported: Rule = {
  id: 'aks-arc/unsupported',
  severity: 'error',
  fires:
    "The Azure Local release in the pack's `release` option does not carry the version. " +
    'A warning for a cluster that keeps its version, or when the release is not known.',
  why: 'Creating or upgrading needs a version of the installed release. A cluster left on another runs on, but cannot gain node pools.',
  fix: 'use a version that the release carries',
  *check(snapshot, policy): Iterable<Violation> {
    const { name, versions } = releaseOf(policy);
    for (const { resource, from, to } of clustersOf(snapshot)) {
      if (!to || versions?.includes(to.text)) continue;
      const values = { kubernetesVersion: to.text, release: name ?? null };
      if (versions) {
        const isAsked = isNew(resource) || (resource.action === 'update' && from?.text !== to.text);
        const message = `Azure Local ${name} does not carry ${to.text}`;
        yield {
          resource,
          values,
          message,
          severity: isAsked ? 'error' : 'warning',
          fix: `use one of ${versions.join(', ')}`,
        };
      } else {
        const message = `the Azure Local release ${name ? `${name} is unknown to this library` : 'is unknown'}, so ${to.text} was not checked`;
        const fix = `set packs.aks-arc.release to one of ${releases.flatMap((row) => row.releases).join(', ')}, or upgrade this library`;
        yield { resource, values, message, severity: 'warning', fix };
      }
    }
  },
};

const downgrade: Rule = {
  id: 'aks-arc/downgrade',
  severity: 'error',
  needsPlan: true,
  fires: "A plan lowers a cluster's version.",
  why: 'AKS does not downgrade.',
  fix: 'keep the present version, or create a new cluster on the older one',
  *check(snapshot) {
    for (const { resource, from, to } of clustersOf(snapshot)) {
      if (!from || !to || (to.major - from.major || to.minor - from.minor || to.patch - from.patch) >= 0) continue;
      yield {
        resource,
        message: `${from.text} to ${to.text} is a downgrade`,
        values: { from: from.text, to: to.text },
      };
    }
  },
};

const skippedMinor: Rule = {
  id: 'aks-arc/skipped-minor',
  severity: 'error',
  needsPlan: true,
  fires: 'A plan skips a minor version, other than from an unsupported version to a supported one.',
  why: 'AKS upgrades one minor at a time.',
  fix: 'upgrade one minor in each apply',
  *check(snapshot, policy) {
    const { versions } = releaseOf(policy);
    for (const { resource, from, to } of clustersOf(snapshot)) {
      if (!from || !to || to.major !== from.major || to.minor - from.minor < 2) continue;
      if (versions && !versions.includes(from.text) && versions.includes(to.text)) continue;
      const between = Array.from(
        { length: Math.min(to.minor - from.minor - 1, 20) },
        (_, at) => `${to.major}.${from.minor + at + 1}.`,
      );
      const steps = between.map((minor) => versions?.findLast((version) => version.startsWith(minor)) ?? `${minor}x`);
      yield {
        resource,
        message: `${from.text} to ${to.text} skips a minor${versions ? '' : ', and the release is unknown, so no exception can be made'}`,
        fix: `upgrade in steps, one in each apply: ${[...steps, to.text].join(', then ')}`,
        values: { from: from.text, to: to.text },
      };
    }
  },
};

export const aksArc: Pack = {
  name: 'aks-arc',
  options: { release: { pattern: /^\d{4}$/, advice: 'name the Azure Local release as a string, such as "2411"' } },
  rules: [unpinned, unsupported, downgrade, skippedMinor],
};
