import { groupBy, memoized, only } from '../../core/collections';
import type { Pack, Rule } from '../../core/rule';
import {
  blocksAt,
  resourcesOf,
  textAt,
  UNKNOWN,
  valueAt,
  type Resource,
  type Snapshot,
  type Value,
} from '../../core/snapshot';
import data from './cos.json';

const STRATEGY = 'cos-update-strategy';
const EXACT_IMAGE = /^cos-(?:[a-z0-9]+-)*?(\d+)-(\d+)-(\d+)-(\d+)$/;
const LTS_FAMILY = /^cos-(?:arm64-)?(\d+)-lts$/;
const CHANNEL_FAMILY = /^cos-(?:arm64-)?(?:stable|beta|dev)$/;

interface CosVm {
  readonly resource: Resource;
  readonly image: string;
  /** Set when the image follows a family, directly or through a data source. */
  readonly family?: string;
  readonly milestone?: number;
  /** Milestone and build numbers of an exact image. */
  readonly build?: readonly number[];
}

function buildOf(image: string): number[] | undefined {
  return EXACT_IMAGE.exec(image)?.slice(1).map(Number);
}

const FIRST_UPDATABLE = data.signingKeyChange.firstUpdatable.map(buildOf);

function imageOf({ type, after }: Resource): Value {
  if (type === 'google_compute_instance') return valueAt(after, 'boot_disk', 'initialize_params', 'image');
  const disks = blocksAt(after, 'disk');
  return valueAt(disks.find((disk) => valueAt(disk, 'boot') === true) ?? disks[0], 'source_image');
}

/** The last segment of any spelling of an image, if that can be a COS image of `cos-cloud`. */
function cosName(image: Value): string | undefined {
  if (typeof image !== 'string') return undefined;
  const project = /(?:^|\/)projects\/([^/]+)\//.exec(image)?.[1] ?? /^(?!family\/)([^/]+)\/[^/]+$/.exec(image)?.[1];
  const name = image.slice(image.lastIndexOf('/') + 1);
  const isCos = [EXACT_IMAGE, LTS_FAMILY, CHANNEL_FAMILY].some((shape) => shape.test(name));
  return isCos && (project ?? 'cos-cloud') === 'cos-cloud' ? name : undefined;
}

/** The image or family that an image data source asks for. A plan also fills in `family` for one asked by name. */
function lookedUp(resource: Resource): string | undefined {
  const path = resource.type === 'google_compute_instance' ? ['boot_disk'] : ['disk'];
  const source = only(
    resource.references(...path).filter(({ type, mode }) => mode === 'data' && type === 'google_compute_image'),
  );
  if (!source) return undefined;
  // State cannot tell which of the two was asked for, so there the image counts as exact.
  const byFamily = source.omits('name') && !source.omits('family');
  return textAt(source.after, byFamily ? 'family' : 'name');
}

const instancesOf = (snapshot: Snapshot) =>
  resourcesOf(snapshot, 'google_compute_instance', 'google_compute_instance_template');

const vmsOf = memoized((snapshot: Snapshot) =>
  instancesOf(snapshot).flatMap((resource): CosVm[] => {
    const own = imageOf(resource);
    const asked = own === UNKNOWN || cosName(own) ? cosName(lookedUp(resource)) : undefined;
    const image = own === UNKNOWN ? asked : cosName(own);
    if (image === undefined) return [];
    const build = buildOf(image);
    const milestone = build?.[0] ?? (Number(LTS_FAMILY.exec(image)?.[1]) || undefined);
    return [
      { resource, image, family: [image, asked].find((name) => name && !EXACT_IMAGE.test(name)), milestone, build },
    ];
  }),
);

function isStranded({ milestone, build }: CosVm): boolean {
  const { belowMilestone } = data.signingKeyChange;
  if (milestone === undefined) return false;
  const first = FIRST_UPDATABLE.find((each) => each?.[0] === milestone);
  const order = first && build?.map((part, at) => part - (first[at] ?? 0)).find((difference) => difference !== 0);
  return milestone < belowMilestone || (order ?? 0) < 0;
}

/** What project metadata says, by project. Resources that name no project share the provider's. */
const projectStrategies = memoized((snapshot: Snapshot) => {
  const items = resourcesOf(snapshot, 'google_compute_project_metadata_item').filter(
    ({ after }) => textAt(after, 'key') === STRATEGY,
  );
  const settings = [
    ...items.map((resource) => ({ resource, strategy: valueAt(resource.after, 'value') })),
    ...resourcesOf(snapshot, 'google_compute_project_metadata').map((resource) => ({
      resource,
      strategy: valueAt(resource.after, 'metadata', STRATEGY),
    })),
  ];
  return groupBy(
    settings.filter(({ strategy }) => strategy !== undefined),
    ({ resource }) => projectOf(resource),
  );
});

function projectOf(resource: Resource): string | undefined {
  const project = valueAt(resource.after, 'project');
  if (typeof project === 'string') return project;
  return project === undefined || resource.omits('project') ? `default of ${resource.stack}` : undefined;
}

const floatingImage: Rule = {
  id: 'cos/floating-image',
  severity: 'warning',
  fires: 'An instance or template names a COS image family, directly or through a `google_compute_image` data source.',
  why: 'The same code boots another image on another day, and a channel family can cross milestones.',
  fix: 'name one exact image, such as cos-cloud/cos-121-18867-381-56',
  *check(snapshot) {
    for (const { resource, family } of vmsOf(snapshot)) {
      if (family) yield { resource, message: `the image follows the family ${family}`, values: { family } };
    }
    for (const resource of instancesOf(snapshot)) {
      const isFromDisk =
        resource.type === 'google_compute_instance' && resource.omits('boot_disk', 'initialize_params', 'image');
      if (imageOf(resource) !== UNKNOWN || isFromDisk || lookedUp(resource)) continue;
      yield {
        resource,
        message: 'the image is not known yet, so the COS rules could not check it',
        fix: 'check a plan in which it is known',
      };
    }
  },
};

const autoUpdate: Rule = {
  id: 'cos/auto-update',
  severity: 'warning',
  fires:
    'Automatic updates are on by instance or project metadata, or unset on a milestone that is below 117 or unknown.',
  why: 'An update writes a whole new image, kernel included, under a VM that Terraform shows as unchanged.',
  fix: `set ${STRATEGY} to update_disabled in the instance's metadata`,
  *check(snapshot) {
    const { offByDefaultFrom, projectMetadataFrom } = data.autoUpdate;
    for (const vm of vmsOf(snapshot)) {
      if (isStranded(vm)) continue;
      const { resource, image, milestone } = vm;
      const own = valueAt(resource.after, 'metadata', STRATEGY);
      const readsProject = milestone === undefined || milestone >= projectMetadataFrom;
      const inherited = readsProject
        ? projectStrategies(snapshot).get(projectOf(resource) ?? '')?.[0]?.strategy
        : undefined;
      const strategy = own ?? inherited;
      const place = own === undefined ? "the project's metadata" : 'its metadata';
      const report = (message: string) => ({ resource, message, values: { image, milestone: milestone ?? null } });
      if (strategy === 'update_disabled') continue;
      if (strategy === 'update_enabled') yield report(`${place} turns automatic updates on`);
      else if (strategy === UNKNOWN) yield report(`${STRATEGY} in ${place} is not known yet, so updates may be on`);
      else if (milestone === undefined)
        yield report(`${image} hides its milestone, and updates are on by default below ${offByDefaultFrom}`);
      else if (milestone < offByDefaultFrom) yield report(`updates are on by default in milestone ${milestone}`);
    }
  },
};

const strandedImage: Rule = {
  id: 'cos/stranded-image',
  severity: 'error',
  fires: 'The image is from before the signing key change: below milestone 77, or an early build of 77, 81, 85 or 86.',
  why: 'Such a VM can never update itself.',
  fix: 'recreate the VM from a newer image',
  check: (snapshot) =>
    vmsOf(snapshot)
      .filter(isStranded)
      .map(({ resource, image }) => ({
        resource,
        message: `${image} was stranded by the signing key change`,
        values: { image },
      })),
};

export const cos: Pack = { name: 'cos', rules: [floatingImage, autoUpdate, strandedImage] };
