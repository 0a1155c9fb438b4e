// A stand-in for the volterra provider, as unkind as the platform.
import { loadPackageDefinition, Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { decode, encode, ExtData } from '@msgpack/msgpack';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { doubleChoice, FORCE_NEW, SCHEMAS, SITE } from './volterra-schema';

const UNKNOWN = new ExtData(0, new Uint8Array(1));

function toBlock(schema) {
  const isBlock = ([, type]) => typeof type === 'object' && !Array.isArray(type);
  const entries = Object.entries(schema);
  return {
    attributes: entries
      .filter((entry) => !isBlock(entry))
      .map(([name, type]) => ({
        name,
        type: Buffer.from(JSON.stringify(type)),
        optional: true,
        computed: name === 'id',
      })),
    blocks: entries.filter(isBlock).map(([name, block]) => ({ name, block: toBlock(block), nesting: 2 })),
  };
}

const read = (value): any => (value.msgpack?.length ? decode(value.msgpack) : JSON.parse(value.json));
const write = (value) => ({ msgpack: encode(value) });

export class Volterra {
  readonly sites = new Map();
  readonly tokens = new Map();
  readonly virtualSites = new Map();
  readonly peerings = new Map();
  /** By site, the hostnames that registration has filled in. */
  readonly nodeLists = new Map();
  /** Sites that a load balancer refers to, which cannot be deleted. */
  readonly referred = new Set();
  readonly #server = new Server();
  #port;
  #serial = 0;

  constructor(private readonly log: string[]) {}

  async start() {
    const { tfplugin6 }: any = loadPackageDefinition(loadSync(join(__dirname, 'plugin.proto')));
    const resources = Object.fromEntries(
      Object.entries(SCHEMAS).map(([type, schema]) => [type, { block: toBlock(schema) }]),
    );
    const calls = {
      GetProviderSchema: () => ({ provider: { block: toBlock({ url: 'string' }) }, resources }),
      ValidateProviderConfig: () => ({}),
      ValidateResourceConfig: () => ({}),
      ConfigureProvider: () => ({}),
      UpgradeResourceState: ({ state }) => ({ state }),
      ReadResource: ({ type, prior }) => ({ state: write(this.#refresh(type, read(prior))) }),
      PlanResourceChange: ({ type, prior, next }) => this.#plan(type, read(prior), read(next)),
      ApplyResourceChange: ({ type, prior, next }) => this.#apply(type, read(prior), read(next)),
    };
    const handlers = Object.entries(calls).map(([name, call]) => [
      name,
      ({ request }, done) => done(null, call(request)),
    ]);
    this.#server.addService(tfplugin6.Provider.service, Object.fromEntries(handlers));
    this.#port = await promisify(this.#server.bindAsync.bind(this.#server))(
      '127.0.0.1:0',
      ServerCredentials.createInsecure(),
    );
  }

  stop() {
    this.#server.forceShutdown();
  }

  get environment() {
    const Addr = { Network: 'tcp', String: `127.0.0.1:${this.#port}` };
    const plugin = { Protocol: 'grpc', ProtocolVersion: 6, Pid: process.pid, Test: true, Addr };
    const names = ['registry.terraform.io', 'registry.opentofu.org'].map((host) => `${host}/volterraedge/volterra`);
    return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(names.map((name) => [name, plugin]))) };
  }

  /** A VM has booted. It registers with a live token, and once only under each hostname. */
  register(hostname, bootData) {
    const token = [...this.tokens.values()].find(({ id }) => bootData.includes(id));
    const site = token?.site_name || /ClusterName"?: "?([\w-]+)/.exec(bootData)?.[1];
    const nodes = token && this.nodeLists.get(site);
    if (nodes && !nodes.includes(hostname)) nodes.push(hostname);
    else if (nodes) this.log.push(`refused registration ${hostname}`);
  }

  #refresh(type, state) {
    if (type !== SITE) return state;
    if (!this.sites.has(state.name)) return null;
    const ofNode = this.nodeLists.get(state.name).length > 0 && { 'hw-serial-number': '0000-0001' };
    return { ...state, labels: { ...state.labels, 'hw-vendor': 'microsoft', ...ofNode } };
  }

  #plan(type, prior, next) {
    const forced = prior && next ? (FORCE_NEW[type] ?? []).filter((key) => prior[key] !== next[key]) : [];
    const state = write(next && { ...next, id: prior?.id ?? UNKNOWN });
    return { state, replace: forced.map((attribute) => ({ steps: [{ attribute }] })), legacy: true };
  }

  #apply(type, prior, next) {
    const kind = type === SITE ? 'site' : type.replace(/^volterra_(registration_)?/, '');
    const name = (next ?? prior).name ?? (next ?? prior).hostname;
    const verb = !prior ? 'create' : next ? 'update' : 'delete';
    this.log.push(`${verb} ${kind} ${name}`);
    const store =
      { site: this.sites, token: this.tokens, virtual_site: this.virtualSites, bgp: this.peerings }[kind] ?? new Map();
    const isDuplicate = verb === 'create' && kind !== 'token' && store.has(name);
    const summary = isDuplicate
      ? `the ${kind} already exists`
      : kind === 'site' && this.#siteRefusal(verb, prior, next);
    if (summary) return { state: write(prior), diagnostics: [{ severity: 1, summary }], legacy: true };

    // An update sends the whole site, without the nodes that have registered.
    if (kind === 'site') this.nodeLists.set(name, []);
    // Like the real provider, it adopts a token that already has this name.
    const state = next && { ...next, id: store.get(name)?.id ?? `secret.${kind}.${++this.#serial}.of-${name}` };
    if (state) store.set(name, state);
    else store.delete(name);
    return { state: write(state), legacy: true };
  }

  #siteRefusal(verb, prior, next) {
    if (verb === 'delete') {
      const isNamed = [...this.peerings.values()].some(({ where }) => where[0].site[0].ref[0].name === prior.name);
      if (isNamed) return 'a BGP object refers to the site';
      return this.referred.has(prior.name) && 'a load balancer refers to the site';
    }
    if (doubleChoice(next)) return `only one of ${doubleChoice(next).join(' and ')} may be set`;
    if (verb === 'create') return false;
    const pins = (site) => JSON.stringify(site.software_settings);
    return pins(prior) !== pins(next) && 'replace not allowed for volterra software version';
  }
}
