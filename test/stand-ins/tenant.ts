// A stand-in for an F5 tenant. It plays what has been reported of the platform, on a clock that its owner controls.
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { listen } from './loopback';
import { SiteForms } from './site-forms';

export const TOKEN = 'stand-in/api+token=';
export const MINUTE = 60_000;

/** Time that passes only when someone sleeps. */
export function manualClock() {
  let now = Date.UTC(2026, 0, 1);
  const sleeps = [];
  return { sleeps, now: () => now, sleep: async (ms) => void (sleeps.push(ms), (now += ms)) };
}

/** How an upgrade goes: from each minute on, the site's state and the phase. The first minute still looks idle. */
const COURSES = {
  succeeds: [
    [1, 'UPGRADING', 'UPGRADE_IN_PROGRESS'],
    [35, 'UPGRADING', 'UPGRADE_COMPLETED'],
    [40, 'ONLINE', 'UPGRADE_COMPLETED'],
  ],
  'fails-then-succeeds': [
    [1, 'UPGRADING', 'UPGRADE_IN_PROGRESS'],
    [20, 'FAILED', 'UPGRADE_FAILED'],
    [35, 'UPGRADING', 'UPGRADE_FAILED'],
    [50, 'UPGRADING', 'UPGRADE_IN_PROGRESS'],
    [70, 'ONLINE', 'UPGRADE_COMPLETED'],
  ],
  'falls-back': [
    [1, 'UPGRADING', 'UPGRADE_IN_PROGRESS'],
    [20, 'ONLINE', 'UPGRADE_FAILED'],
  ],
  'never-begins': [],
};

export class Tenant {
  readonly sites = new Map();
  readonly forms = new SiteForms();
  readonly requests = [];
  /** The upgrades that the tenant acted on. */
  readonly posts = [];
  allowedSoftware = ['crt-20250613-3382', 'crt-20260201-0179'];
  checklist = [{ item: 'Disk space', status: 'CHECKLIST_PASSED', reason: '' }];
  hasPrechecks = true;
  /** May return `{ status, headers, body }` or `{ drop: true }`; with `acts`, the request takes effect first. */
  fault: (request) => any = () => undefined;
  url;
  stop;

  constructor(readonly clock: any = manualClock()) {}

  /** With TLS options, a client certificate stands in for the token. */
  async start(tls?) {
    const handle = (request, response) => this.#handle(request, response);
    const { host, close } = await listen(tls ? createTlsServer(tls, handle) : createServer(handle));
    this.url = `${tls ? 'https' : 'http'}://${host}`;
    this.stop = close;
    return this;
  }

  /** `courses` says how each of the site's upgrades will go. */
  add(name, software, os, { state = 'ONLINE', courses = [], sw = {}, system = {} }: any = {}) {
    const part = (version, more) => ({
      installed: version,
      requested: version,
      attempted: version,
      phase: 'UPGRADE_COMPLETED',
      ...more,
    });
    this.sites.set(name, { name, state, courses: [...courses], sw: part(software, sw), os: part(os, system) });
  }

  /** The site as it is by now. */
  site(name) {
    const site = this.sites.get(name);
    const { part, since, course } = site?.upgrade ?? {};
    const stage = course?.findLast(([minute]) => this.clock.now() - since >= minute * MINUTE);
    if (!stage) return site;
    [, site.state, part.phase] = stage;
    part.attempted = part.requested;
    if (part.phase === 'UPGRADE_COMPLETED') part.installed = part.requested;
    if (stage === course.at(-1)) site.upgrade = undefined;
    return site;
  }

  async #handle(incoming, response) {
    const { pathname: path } = new URL(incoming.url, this.url);
    const body = await text(incoming).catch(() => '');
    const request = {
      method: incoming.method,
      path,
      url: incoming.url,
      headers: incoming.headers,
      body: body && JSON.parse(body),
    };
    this.requests.push(request);
    const isKnown = incoming.socket.authorized || incoming.headers.authorization === `APIToken ${TOKEN}`;
    const fault = isKnown ? this.fault(request) : { status: 401, body: '' };
    const [status, json] = !fault || fault.acts ? this.#answer(request) : [];
    if (fault?.drop) return incoming.socket.destroy();
    if (fault?.hang) return;
    response.writeHead(fault?.status ?? status, fault?.headers).end(fault ? fault.body : JSON.stringify(json));
  }

  #answer({ method, path, url, body }): [number, object] {
    const notFound: [number, object] = [404, { code: 5, message: 'not found' }];
    if (path.startsWith('/api/maurice')) {
      if (!this.hasPrechecks || method !== 'GET') return notFound;
      if (path === '/api/maurice/upgradable_sw_versions') return [200, { sw_versions: this.allowedSoftware }];
      const [, name = ''] = /^\/api\/maurice\/namespaces\/system\/sites\/([^/]+)\/pre_upgrade_check$/.exec(path) ?? [];
      return this.sites.has(decodeURIComponent(name)) ? [200, { checklist: this.checklist }] : notFound;
    }
    const [, object] = /^\/api\/config\/namespaces\/system\/securemesh_site_v2s\/([^/]+)$/.exec(path) ?? [];
    if (this.sites.has(object) && method === 'GET') return this.forms.read(object, url);
    if (this.sites.has(object) && method === 'PUT') return this.forms.write(object, body);
    const match = /^\/api\/config\/namespaces\/system\/sites(?:\/([^/]+)(?:\/upgrade_(sw|os))?)?$/.exec(path);
    if (!match || method !== (match[2] ? 'POST' : 'GET')) return notFound;
    if (!match[1]) {
      const items = [...this.sites.keys()].map((name) => {
        const { spec, status } = this.#describe(this.site(name));
        return { name, labels: this.forms.of(name).metadata.labels, get_spec: spec, status_set: status };
      });
      return [200, { items: [{ name: 'ny8-nyc', get_spec: { site_type: 'REGIONAL_EDGE' } }, ...items], errors: [] }];
    }
    const site = this.site(decodeURIComponent(match[1]));
    if (!site) return notFound;
    if (method === 'GET') return [200, this.#describe(site)];
    if (!body.version) return [400, { code: 3, message: 'version empty in the request' }];

    const since = this.clock.now();
    this.posts.push({ site: site.name, step: match[2], body, at: since, overlaps: site.upgrade !== undefined });
    site[match[2]].requested = body.version;
    site.upgrade = { part: site[match[2]], since, course: COURSES[site.courses.shift() ?? 'succeeds'] };
    return [200, {}];
  }

  #describe({ name, state, sw, os }) {
    const attempt = ({ attempted, phase, message }) => ({
      version: attempted,
      phase,
      message: message ?? (phase === 'UPGRADE_FAILED' ? 'a workload did not become ready' : ''),
      modification_timestamp: '2026-08-03T10:00:00Z',
    });
    const entry = (id, status, stale = false) => ({ metadata: { status_id: id, vtrp_stale: stale }, ...status });
    const software = {
      last_installed_version: sw.installed,
      available_version: 'crt-20260801-0205',
      software_version_expiry_date: sw.expires,
      nonconforming_state: sw.nonconforming,
      deployment_state: attempt(sw),
    };
    return {
      metadata: { name },
      spec: {
        site_type: 'CUSTOMER_EDGE',
        site_state: state,
        volterra_software_version: sw.requested,
        operating_system_version: os.requested,
      },
      status: [
        {
          volterra_software_status: {
            last_installed_version: '',
            deployment_state: { version: '', phase: 'UPGRADE_INVALID' },
          },
        },
        entry('software-version', { volterra_software_status: { last_installed_version: 'crt-20201010-600' } }, true),
        entry('operating-system-version', {
          operating_system_status: { available_version: '9.2026.14', deployment_state: attempt(os) },
        }),
        entry('software-version', { volterra_software_status: software, operating_system_status: null }),
      ],
    };
  }
}
