import { groupBy, only } from '../core/collections';
import { latest, textAt, type Resource } from '../core/snapshot';
import { VM_TAGS } from '../spec/tags';
import { staying, type Site, type Vm } from './model';
import { tokenProvider } from './providers/index';
import { hostnamesOf, sitePlatform } from './site-values';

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
      sites.flatMap((site) => hostnamesOf(site).map((hostname) => ({ hostname, site }))),
      ({ hostname }) => hostname.toLowerCase(),
    );
    for (const token of tokens) {
      const values = latest(token);
      for (const attribute of tokenProvider(token)?.secrets ?? []) {
        const secret = textAt(values, attribute);
        if (secret && secret !== textAt(values, 'name')) this.#tokensBySecret.set(secret, token);
      }
    }
  }

  linkOf(vm: Vm, isOnlyVm: boolean): Link | undefined {
    const tagged = textAt(vm.tags, VM_TAGS.site);
    if (tagged) return this.#named(tagged, vm);
    return this.#listing(vm) ?? this.#throughBootData(vm) ?? (isOnlyVm ? this.#onlySite(vm) : undefined);
  }

  /** The tokens and sites that a VM's boot data is made from. */
  sourcesOf(vm: Vm): Resource[] {
    const words = vm.bootText?.match(/[\w.-]+/g) ?? [];
    const carried = words.flatMap((word) => this.#tokensBySecret.get(word) ?? []);
    if (carried.some((token) => textAt(latest(token), 'site_name'))) return carried;
    const referenced = vm.resource
      .references(...vm.bootPath)
      .flatMap((source) => (source.mode === 'data' ? source.references() : source))
      .filter((source) => tokenProvider(source) || this.#byResource.has(source));
    return [...carried, ...referenced];
  }

  /** Stacks may reuse a name for another tenant, and a moved site appears twice: prefer the VM's own. */
  #choose(sites: readonly Site[], vm: Vm): Site | undefined {
    const near = sites.filter(({ resource }) => resource.stack === vm.resource.stack);
    const isDeleted = vm.resource.action === 'delete';
    return (
      only(sites) ?? only(near) ?? only(near.filter(({ resource }) => (resource.action === 'delete') === isDeleted))
    );
  }

  #named(name: string, vm: Vm): Link {
    return this.#choose(this.#byName.get(name) ?? [], vm) ?? name;
  }

  #listing(vm: Vm): Site | undefined {
    const listings = this.#byHostname.get(vm.hostname?.toLowerCase() ?? '') ?? [];
    return this.#choose(
      listings.map(({ site }) => site),
      vm,
    );
  }

  #throughBootData(vm: Vm): Link | undefined {
    const sources = this.sourcesOf(vm);
    const sitesAmong = (resources: readonly Resource[]) =>
      resources.flatMap((each) => this.#byResource.get(each) ?? []);
    const throughTokens = sources.filter(tokenProvider).flatMap((token): Link[] => {
      const name = textAt(latest(token), 'site_name');
      return name ? [this.#named(name, vm)] : sitesAmong(token.references('site_name'));
    });
    return only(throughTokens.length > 0 ? throughTokens : sitesAmong(sources));
  }

  #onlySite(vm: Vm): Site | undefined {
    const site = only(vm.resource.action === 'delete' ? this.#sites : staying(this.#sites));
    return site && (sitePlatform(site) ?? vm.platform.name) === vm.platform.name ? site : undefined;
  }
}
