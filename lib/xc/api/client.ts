import { isRecord, listOf, recordOf } from '../../core/collections';
import type { PinName, Pins } from '../../core/versions';
import type { Clock } from '../clock';
import { Http, XcError, type XcClientOptions } from './http';
import { readLiveSite, type LiveSite } from './live-site';

const SITES = '/api/config/namespaces/system/sites';
const UPGRADE_CALLS: Record<PinName, string> = { softwareVersion: 'upgrade_sw', osVersion: 'upgrade_os' };

export interface PreCheck {
  readonly item: string;
  readonly passed: boolean;
  readonly status: string;
  readonly reason: string;
}

function segment(name: string): string {
  // URL parsing would resolve these two, however they are encoded.
  if (/^\.{0,2}$/.test(name)) throw new XcError(`"${name}" is not a site's name.`, undefined, false, false);
  return encodeURIComponent(name);
}

function unexpected(what: string): XcError {
  return new XcError(`The tenant's answer holds no ${what}. Check that XC_API_URL is the tenant.`, 200, true, false);
}

/** The few calls of F5's API that show and change what a site runs. */
export class XcClient {
  readonly #http: Http;

  constructor(options: XcClientOptions) {
    this.#http = new Http(options);
  }

  get clock(): Clock {
    return this.#http.clock;
  }

  /** Nothing if the tenant has no such site. */
  async site(name: string): Promise<LiveSite | undefined> {
    try {
      const json = await this.#get(`${SITES}/${segment(name)}`);
      if (!isRecord(json.spec)) throw unexpected('site');
      return this.#read(name, json);
    } catch (error) {
      if (error instanceof XcError && error.status === 404) return undefined;
      throw error;
    }
  }

  /** Those of the named sites that exist, from one list call. Whatever a partial list lacks is read singly. */
  async sites(names: readonly string[]): Promise<Map<string, LiveSite>> {
    const { items, errors } = await this.#get(`${SITES}?report_fields=&report_status_fields=`);
    if (!Array.isArray(items)) throw unexpected('list of sites');
    const listed = new Map(listOf(items).map((item) => [recordOf(item).name, recordOf(item)]));
    const found = new Map<string, LiveSite>();
    for (const name of names) {
      const item = listed.get(name);
      if (!item && listOf(errors).length === 0) continue;
      if (recordOf(item?.get_spec).site_type === 'REGIONAL_EDGE') continue;
      const site = item && isRecord(item.get_spec) ? this.#read(name, item) : await this.site(name);
      if (site) found.set(name, site);
    }
    return found;
  }

  /** The builds to which the server would upgrade a site that runs this pair. */
  async allowedSoftware({ softwareVersion, osVersion }: Pins): Promise<string[]> {
    const query = new URLSearchParams({ current_os_version: osVersion, current_sw_version: softwareVersion });
    const { sw_versions } = await this.#get(`/api/maurice/upgradable_sw_versions?${query}`);
    if (!Array.isArray(sw_versions)) throw unexpected('list of versions');
    return listOf(sw_versions).map((version) => this.#text(version));
  }

  async preChecks(name: string, softwareVersion: string): Promise<PreCheck[]> {
    const query = new URLSearchParams({ sw_version: softwareVersion });
    const { checklist } = await this.#get(
      `/api/maurice/namespaces/system/sites/${segment(name)}/pre_upgrade_check?${query}`,
    );
    if (!Array.isArray(checklist)) throw unexpected('checklist');
    return listOf(checklist)
      .map(recordOf)
      .map(({ item, status, reason }) => ({
        item: this.#text(item),
        passed: status === 'CHECKLIST_PASSED' || status === 'CHECKLIST_WARNING',
        status: this.#text(status),
        reason: this.#text(reason),
      }));
  }

  /** Asks once. After an {@link XcError} with `mayHaveActed`, read the site before you ask again. */
  async startUpgrade(name: string, pin: PinName, version: string): Promise<void> {
    await this.#http.request('POST', `${SITES}/${segment(name)}/${UPGRADE_CALLS[pin]}`, {
      namespace: 'system',
      name,
      version,
    });
  }

  /** Closes idle connections. */
  close(): Promise<void> {
    return this.#http.close();
  }

  async #get(path: string): Promise<Record<string, unknown>> {
    return recordOf(await this.#http.request('GET', path));
  }

  #text(value: unknown): string {
    return typeof value === 'string' ? this.#http.redact(value) : '';
  }

  #read(name: string, json: Record<string, unknown>): LiveSite {
    return readLiveSite(name, json, (text) => this.#http.redact(text));
  }
}
