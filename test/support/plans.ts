// Small inputs in the shape of `terraform show -json`, for cases that the engine tests' real plans do not cover.
import { NEW_BUILD, NEW_OS } from './props';

export const OLD_IMAGE = {
  publisher: 'volterraedgeservices',
  offer: 'volterra-node',
  sku: 'volterra-node',
  version: '0.9.2',
};

export function pins(software: any = NEW_BUILD, os: any = NEW_OS) {
  return [{ sw: [{ volterra_software_version: software }], os: [{ operating_system_version: os }] }];
}

export function site(name, values = {}, type = 'volterra_securemesh_site_v2') {
  return { address: `${type}.${name}`, type, values: { name, software_settings: pins(), ...values } };
}

export function vm(name, { disk = 80, site: siteName = undefined, ...values }: any = {}) {
  const type = 'azurerm_linux_virtual_machine';
  const tags = siteName && { 'f5xc-ce-site': siteName };
  const own = {
    name,
    size: 'Standard_D8_v4',
    os_disk: [{ disk_size_gb: disk }],
    source_image_reference: [OLD_IMAGE],
    tags,
  };
  return { address: `${type}.${name}`, type, values: { ...own, ...values } };
}

export function resource(address, values) {
  return {
    address,
    type: address.replace(/^data\./, '').split('.')[0],
    mode: address.startsWith('data.') ? 'data' : 'managed',
    values,
  };
}

function change(actions, { values, ...instance }, before, after, unknown = {}) {
  return { mode: 'managed', ...instance, change: { actions, before, after, after_unknown: unknown } };
}

export const create = (item, unknown?) => change(['create'], item, null, item.values, unknown);
export const keep = (item) => change(['no-op'], item, item.values, item.values);
export const update = (from, to, unknown?) => change(['update'], to, from.values, to.values, unknown);
export const replace = (item) => change(['delete', 'create'], item, item.values, item.values);
export const remove = (item) => change(['delete'], item, item.values, null);

/** `expressions` holds each resource's configuration, by address. */
export function plan(changes, { expressions = {}, ...more }: any = {}) {
  const resources = Object.entries(expressions).map(([address, own]) => ({ address, expressions: own }));
  return {
    format_version: '1.2',
    planned_values: {},
    resource_changes: changes,
    configuration: { root_module: { resources } },
    ...more,
  };
}

export function state(resources) {
  return { format_version: '1.0', values: { root_module: { resources } } };
}

export const FAILING_PLAN = plan([create(site('east')), create(vm('east-0', { site: 'east', disk: 31 }))]);

/** Findings as `severity rule subject`. */
export function brief({ findings }) {
  return findings.map(
    ({ severity, rule, subject, acknowledged }) => `${acknowledged ? 'acknowledged' : severity} ${rule} ${subject}`,
  );
}
