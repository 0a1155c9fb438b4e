// A stand-in for Azure Resource Manager: enough for the real azurerm provider, and strict where order matters.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { SUBSCRIPTION } from '../support/props';
import { loopbackCertificate } from './certificates';
import { listen } from './loopback';

const IDENTITY = '00000000-0000-4000-8000-000000000002';
const VM = /\/virtualmachines\/[^/]+$/;

const refusal = (code, status = 400) => [status, { error: { code, message: code } }];

function merge(target, patch) {
  for (const [key, value] of Object.entries(patch)) {
    const isNested = key !== 'tags' && value?.constructor?.name === 'Object' && target[key];
    target[key] = isNested ? merge(target[key], value) : value;
  }
  return target;
}

export class Azure {
  readonly resources = new Map();
  /** The decoded custom data that each VM last booted with. */
  readonly bootData = new Map();
  readonly refusedVms = new Set();
  readonly certificate = loopbackCertificate();
  readonly #stopped = new Set();
  #server;

  constructor(
    private readonly log: string[],
    private readonly onBoot: (hostname, bootData) => void,
  ) {}

  async start() {
    const server = createServer(this.certificate, async (request, response) => {
      const body = await text(request);
      const path = decodeURIComponent(new URL(request.url, this.#url).pathname).replace(/\/+/g, '/');
      const [status, json] = this.#answer(request.method, path, body.startsWith('{') ? JSON.parse(body) : {});
      // Offered as a long-running operation, so that the provider polls at once and not after ten seconds.
      const isOperation = request.method !== 'GET' && status < 300 && path.startsWith('/subscriptions');
      const polling = { 'azure-asyncoperation': `${this.#url}/operations/1?api-version=1`, 'retry-after': '0' };
      response.writeHead(status, {
        'content-type': 'application/json',
        ...(isOperation && polling),
      });
      response.end(JSON.stringify(json));
    });
    this.#server = await listen(server);
  }

  stop() {
    return this.#server.close();
  }

  get #url() {
    return `https://${this.#server.host}`;
  }

  get environment() {
    return {
      ARM_METADATA_HOSTNAME: this.#server.host,
      // The provider's SDK otherwise waits ten seconds after each deletion.
      GO_AZURE_SDK_SKIP_POLLING_DELAY: 'true',
      ARM_USE_CLI: 'false',
      ARM_USE_MSI: 'false',
      ARM_RESOURCE_PROVIDER_REGISTRATIONS: 'none',
      ARM_PROVIDER_ENHANCED_VALIDATION: 'false',
      ARM_CLIENT_ID: IDENTITY,
      ARM_CLIENT_SECRET: 'stand-in',
      ARM_TENANT_ID: IDENTITY,
      ARM_SUBSCRIPTION_ID: SUBSCRIPTION,
    };
  }

  /** Deletes a VM behind Terraform's back. */
  lose(name) {
    this.resources.delete(this.find('virtualMachines', name).id.toLowerCase());
  }

  find(type, name) {
    return [...this.resources].find(([key]) => key.endsWith(`/${type}/${name}`.toLowerCase()))?.[1];
  }

  #answer(method, path, body) {
    const key = path.toLowerCase();
    if (key === '/metadata/endpoints') return [200, this.#endpoints()];
    if (key.endsWith('/token')) {
      const claims = Buffer.from(JSON.stringify({ oid: IDENTITY, tid: IDENTITY, appid: IDENTITY })).toString(
        'base64url',
      );
      return [200, { access_token: `e30.${claims}.none`, token_type: 'Bearer', expires_in: 3600 }];
    }
    if (key.startsWith('/operations/')) return [200, { status: 'Succeeded' }];
    const [, owner, action] = /^(.*)\/([^/]+)$/.exec(key);
    if (action === 'instanceview') {
      return [200, { statuses: [{ code: `PowerState/${this.#stopped.has(owner) ? 'deallocated' : 'running'}` }] }];
    }
    if (action === 'vmsizes') return [200, { value: [] }];

    const label = (method === 'POST' ? owner : key).split('/').slice(-2).join('/');
    if (method !== 'GET') this.log.push(`${method === 'POST' ? action : method} ${label}`);
    if (method === 'POST') {
      this.#stopped[action === 'start' ? 'delete' : 'add'](owner);
      return [202, {}];
    }
    if (method === 'PUT') return this.#put(path, body);
    const resource = this.resources.get(key);
    if (!resource) return refusal('ResourceNotFound', 404);
    if (method === 'PATCH') return this.#patch(resource, body);
    return method === 'DELETE' ? this.#delete(key) : [200, resource];
  }

  #put(id, body) {
    const key = id.toLowerCase();
    const name = id.split('/').at(-1);
    const resource = { ...body, id, name, properties: { ...body.properties, provisioningState: 'Succeeded' } };
    if (VM.test(key)) {
      if (this.refusedVms.has(name)) return refusal('SkuNotAvailable');
      this.#boot(resource);
    }
    // The provider reads a balancer's parts by their ids, and counts on each list being there.
    for (const kind of /\/loadbalancers\/[^/]+$/.test(key)
      ? ['frontendIPConfigurations', 'backendAddressPools', 'probes', 'loadBalancingRules']
      : []) {
      for (const part of (resource.properties[kind] ??= [])) part.id = `${id}/${kind}/${part.name}`;
    }
    this.resources.set(key, resource);
    return [200, resource];
  }

  #boot({ id, name, properties }) {
    this.#stopped.delete(id.toLowerCase());
    this.bootData.set(name, Buffer.from(properties.osProfile.customData ?? '', 'base64').toString());
    this.onBoot(properties.osProfile.computerName, this.bootData.get(name));
    properties.vmId = randomUUID();
    delete properties.osProfile.customData;
    delete properties.additionalCapabilities;
    const { osDisk } = properties.storageProfile;
    osDisk.diskSizeGB ??= 31;
    osDisk.name ??= `${name}-os`;
    osDisk.managedDisk.id = id.replace(/virtualMachines\/.*/, `disks/${osDisk.name}`);
    const disk = {
      sku: { name: osDisk.managedDisk.storageAccountType },
      properties: { diskSizeGB: osDisk.diskSizeGB },
    };
    this.#put(osDisk.managedDisk.id, disk);
  }

  #patch(resource, body) {
    if (body.properties?.diskSizeGB < resource.properties.diskSizeGB) return refusal('DiskCannotShrink');
    return [200, merge(resource, body)];
  }

  #delete(key) {
    const isInUse = [...this.resources].some(
      ([other, { properties }]) => other !== key && JSON.stringify(properties).toLowerCase().includes(`"${key}"`),
    );
    if (isInUse) return refusal('InUseCannotBeDeleted');
    this.resources.delete(key);
    return [202, {}];
  }

  #endpoints() {
    const url = this.#url;
    return {
      name: 'StandIn',
      resourceManager: url,
      microsoftGraphResourceId: url,
      suffixes: { storage: 'storage.invalid', keyVaultDns: 'vault.invalid' },
      authentication: { loginEndpoint: url, audiences: [url], tenant: 'common', identityProvider: 'AAD' },
    };
  }
}
