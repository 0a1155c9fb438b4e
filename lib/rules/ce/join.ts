import { groupBy, only } from '../../core/collections';
import { VM_TAGS } from '../../core/conventions';
import { textAt, type Resource } from '../../core/snapshot';
import { latest, staying, type Site } from './model';
import { hostnamesOf, isOnAnotherPlatform, TOKEN_TYPES } from './sites';
import { customDataPath, hostnameOf } from './vms';

/** A site in the snapshot, or only the name of one that is not. */
export type Link = Site | string;

/** Finds the site of a VM. Where the evidence leaves a choice, it finds none. */
export class SiteFinder {
  readonly #sites: readonly Site[];
  readonly #byName: Map<string, Site[]>;
  readonly #byResource: Map<Resource, Site>;
  readonly #byHostname: Map<string, { hostname: string; site: Site }[]>;
  readonly #tokensBySecret = new Map<string, Resource>();

  constructor(sites: readonly Site[], tokens: readonly Resource[]) {
    this.#sites = sites;
    this.#byName = groupBy(sites, (site) => site.name);
    this.#byResource = new Map(sites.map((site) => [site.resource, site]));
    this.#byHostname = groupBy(
      sites.flatMap((site) =>
        hostnamesOf(site.resource, latest(site.resource)).map((hostname) => ({ hostname, site })),
      ),
      ({ hostname }) => hostname.toLowerCase(),
    );
    for (const token of tokens) {
      const values = latest(token);
      for (const attribute of ['id', 'uid', 'content']) {
        const secret = textAt(values, attribute);
        if (secret && secret !== textAt(values, 'name')) this.#tokensBySecret.set(secret, token);
      }
    }
  }

  linkOf(vm: Resource, isOnlyVm: boolean): Link | undefined {
    const tagged = textAt(latest(vm), 'tags', VM_TAGS.site);
    if (tagged) return this.#named(tagged, vm);
    return this.#listing(vm) ?? this.#throughBootData(vm) ?? (isOnlyVm ? this.#onlySite(vm) : undefined);
  }

  /** The tokens and sites that a VM's boot data is made from. */
  sourcesOf(vm: Resource): Resource[] {
    const bootData = textAt(latest(vm), ...customDataPath(vm)) ?? '';
    const words =
      Buffer.from(bootData, 'base64')
        .toString()
        .match(/[\w.-]+/g) ?? [];
    const carried = words.flatMap((word) => this.#tokensBySecret.get(word) ?? []);
    if (carried.some((token) => textAt(latest(token), 'site_name'))) return carried;
    const referenced = vm
      .references(...customDataPath(vm))
      .flatMap((source) => (source.mode === 'data' ? source.references() : source))
      .filter((source) => TOKEN_TYPES.has(source.type) || this.#byResource.has(source));
    return [...carried, ...referenced];
  }

  /** Stacks may reuse a name for another tenant, and a moved site appears twice: prefer the VM's own. */
  #choose(sites: readonly Site[], vm: Resource): Site | undefined {
    const near = sites.filter(({ resource }) => resource.stack === vm.stack);
    const isDeleted = vm.action === 'delete';
    return (
      only(sites) ?? only(near) ?? only(near.filter(({ resource }) => (resource.action === 'delete') === isDeleted))
    );
  }

  #named(name: string, vm: Resource): Link {
    return this.#choose(this.#byName.get(name) ?? [], vm) ?? name;
  }

  #listing(vm: Resource): Site | undefined {
    const listings = this.#byHostname.get(hostnameOf(vm, latest(vm))?.toLowerCase() ?? '') ?? [];
    return this.#choose(
      listings.map(({ site }) => site),
      vm,
    );
  }

  #throughBootData(vm: Resource): Link | undefined {
    const sources = this.sourcesOf(vm);
    const sitesAmong = (resources: readonly Resource[]) =>
      resources.flatMap((each) => this.#byResource.get(each) ?? []);
    const throughTokens = sources
      .filter(({ type }) => TOKEN_TYPES.has(type))
      .flatMap((token): Link[] => {
        const name = textAt(latest(token), 'site_name');
        return name ? [this.#named(name, vm)] : sitesAmong(token.references('site_name'));
      });
    return only(throughTokens.length > 0 ? throughTokens : sitesAmong(sources));
  }

  #onlySite(vm: Resource): Site | undefined {
    const site = only(vm.action === 'delete' ? this.#sites : staying(this.#sites));
    return site && !isOnAnotherPlatform(site.resource, latest(site.resource)) ? site : undefined;
  }
}
