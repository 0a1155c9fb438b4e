// A stand-in for the volterra provider, as unkind as the platform: it stamps labels and refuses a changed pin.
import { loadPackageDefinition, Server, ServerCredentials } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { decode, encode, ExtData } from '@msgpack/msgpack';
import { join } from 'node:path';
import { promisify } from 'node:util';

const LABELS = ['map', 'string'];
const METADATA = { id: 'string', name: 'string', namespace: 'string', description: 'string', labels: LABELS };

/** A string or list is an attribute's type; an object is a block. */
const SCHEMAS = {
  volterra_securemesh_site_v2: {
    ...METADATA,
    block_all_services: 'bool',
    logs_streaming_disabled: 'bool',
    disable_ha: 'bool',
    enable_ha: 'bool',
    tunnel_type: 'string',
    admin_user_credentials: { ssh_key: 'string' },
    re_select: { geo_proximity: 'bool' },
    azure: { not_managed: { node_list: { hostname: 'string', type: 'string' } } },
    software_settings: {
      os: { operating_system_version: 'string', default_os_version: 'bool' },
      sw: { volterra_software_version: 'string', default_sw_version: 'bool' },
    },
  },
  volterra_token: { ...METADATA, type: 'number', site_name: 'string' },
  volterra_registration_approval: {
    id: 'string',
    cluster_name: 'string',
    cluster_size: 'number',
    hostname: 'string',
    retry: 'number',
    wait_time: 'number',
  },
};
const FORCE_NEW = { volterra_securemesh_site_v2: ['name', 'namespace'], volterra_registration_approval: ['hostname'] };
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

  #refresh(type, state) {
    if (type !== 'volterra_securemesh_site_v2') return state;
    return this.sites.has(state.name) ? { ...state, labels: { ...state.labels, 'hw-vendor': 'microsoft' } } : null;
  }

  #plan(type, prior, next) {
    const forced = prior && next ? (FORCE_NEW[type] ?? []).filter((key) => prior[key] !== next[key]) : [];
    const state = write(next && { ...next, id: prior?.id ?? UNKNOWN });
    return { state, replace: forced.map((attribute) => ({ steps: [{ attribute }] })), legacy: true };
  }

  #apply(type, prior, next) {
    const kind = type.includes('site') ? 'site' : type.split('_').at(-1);
    const name = (next ?? prior).name ?? (next ?? prior).hostname;
    const verb = !prior ? 'create' : next ? 'update' : 'delete';
    this.log.push(`${verb} ${kind} ${name}`);
    const summary = kind === 'site' && this.#siteRefusal(verb, prior, next);
    if (summary) return { state: write(prior), diagnostics: [{ severity: 1, summary }], legacy: true };

    const store = { site: this.sites, token: this.tokens }[kind] ?? new Map();
    // Like the real provider, it adopts a token that already has this name.
    const state = next && { ...next, id: store.get(name)?.id ?? `secret.${kind}.${++this.#serial}.of-${name}` };
    if (state) store.set(name, state);
    else store.delete(name);
    return { state: write(state), legacy: true };
  }

  #siteRefusal(verb, prior, next) {
    if (verb === 'create') return this.sites.has(next.name) && 'the site already exists';
    if (verb === 'delete') return this.referred.has(prior.name) && 'a load balancer refers to the site';
    const pins = (site) => JSON.stringify(site.software_settings);
    return pins(prior) !== pins(next) && 'replace not allowed for volterra software version';
  }
}
