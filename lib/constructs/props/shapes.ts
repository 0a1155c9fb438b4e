import { TerraformProvider, Token } from 'cdktf';
import { z } from 'zod';
import { VENDOR_MINIMUM } from '../../core/azure';
import { isRecord, recordOf } from '../../core/collections';
import { closedObject, explained, explainedPins, oneOf } from '../../core/problems';

// Each prop on its own. Limits that depend on other props are in limits.ts.

const NAME = /^[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?$/;
const SSH_KEY = /^(?:ssh-rsa|ssh-ed25519) [A-Za-z0-9+/]+={0,3}(?:\s.*)?$/s;
const IPV4 = /^(?:(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)(?:\.(?!$)|$)){4}$/;
const RAW_EXPRESSION = /^\$\{.+\}$/;

function complaintAbout(value: unknown, otherwise: string): string {
  if (value === undefined) return 'is missing';
  return Token.isUnresolved(value) ? 'is not known at synth' : otherwise;
}

function where(isValid: (value: unknown) => boolean, fix: string, { complaint = 'is not valid', secret = false } = {}) {
  const hidden = secret ? { value: undefined } : {};
  return explained((value) =>
    isValid(value) ? undefined : { complaint: complaintAbout(value, complaint), fix, ...hidden },
  );
}

const isLiteral = (pattern: RegExp) => (value: unknown) =>
  typeof value === 'string' && pattern.test(value) && !Token.isUnresolved(value);
const isText = (pattern: RegExp) => (value: unknown) =>
  typeof value === 'string' && (pattern.test(value) || Token.isUnresolved(value));
/** Identifiers cannot hold `${`, so there it can only mean an expression. */
const identifier = (pattern: RegExp, fix: string) =>
  where((value) => isText(pattern)(value) || isLiteral(RAW_EXPRESSION)(value), fix);

function list(item: z.ZodType, fix: string) {
  return where((value) => Array.isArray(value) && !Token.isUnresolved(value), fix).pipe(z.array(item));
}

export function isPlainMap(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && !Token.isUnresolved(value);
}

function map(fix: string) {
  return where(isPlainMap, fix).optional();
}

function provider(type: string) {
  const isOfType = (value: unknown) =>
    TerraformProvider.isTerraformProvider(value) && value.terraformResourceType === type;
  return where(isOfType, `pass the ${type} provider construct itself`).optional();
}

const name = where(
  isLiteral(NAME),
  'use at most 63 lower-case letters, digits and hyphens; start with a letter and do not end with a hyphen',
);
const flag = z.boolean({ error: 'use true or false' }).optional();
const subnetId = identifier(/^[^\s{}]+$/, "give the subnet's resource id");
const privateIp = identifier(IPV4, 'give an IPv4 address such as "10.0.1.4"');
const privateIps = list(privateIp, 'list one address for each node').optional();
const zone = identifier(/^[1-9]$/, 'name a zone as a string, such as "1"');
const imagePart = where(isLiteral(/^[\w.-]+$/), 'write it as the Marketplace lists it');

const marketplaceImage = closedObject({
  publisher: imagePart,
  offer: imagePart,
  sku: imagePart,
  version: where(isLiteral(/^\d+(\.\d+)+$/), 'name an exact image version, such as "20260201.0178.1"', {
    complaint: 'is not one exact version, so the image could move under both pins',
  }),
});

const customImage = closedObject({
  id: identifier(
    /^(?!.*\/versions\/latest$)[^\s{}]+$/i,
    'give the resource id of an image, or of one exact gallery version',
  ),
  plan: closedObject({ publisher: imagePart, product: imagePart, name: imagePart }).optional(),
});

export function imageSchemaFor(image: unknown): z.ZodType {
  return 'id' in recordOf(image) ? customImage : marketplaceImage.optional();
}

const common = {
  name,
  ...explainedPins,
  diskSizeGb: where(
    (value) => Number.isInteger(value) && !Token.isUnresolved(value),
    `write the size in whole GB, such as ${VENDOR_MINIMUM.diskSizeGb}`,
    { complaint: 'is not a whole number' },
  ),
  resourceGroupName: identifier(
    /^[\p{L}\p{N}_().-]{1,90}(?<!\.)$/u,
    'use at most 90 letters, digits and _ ( ) . -, with no period at the end',
  ),
  location: identifier(/^[a-z][a-z0-9 ]*$/i, 'name an Azure region, such as "eastus"'),
  // Never quoted back: a mistaken key may be a private one.
  sshPublicKey: where(isText(SSH_KEY), 'give the text of an ssh-rsa or ssh-ed25519 .pub file, or a reference to it', {
    secret: true,
  }),
  outsideSubnetId: subnetId,
  insideSubnetId: subnetId.optional(),
  publicIp: flag,
  networkSecurityGroupId: identifier(/^[^\s{}]+$/, "give the security group's resource id").optional(),
  acceleratedNetworking: flag,
  vmSize: identifier(/^[\w-]+$/, 'name an Azure VM size, such as "Standard_D8_v4"').optional(),
  diskType: oneOf(['Standard_LRS', 'StandardSSD_LRS', 'StandardSSD_ZRS', 'Premium_LRS', 'Premium_ZRS']).optional(),
  image: z.unknown().optional(),
  bootFormat: oneOf(['user-data', 'config-yaml']).optional(),
  acceptMarketplaceTerms: flag,
  tags: map('use an object with literal keys; values may be references'),
  generation: where(
    (value) => Number.isSafeInteger(value) && Number(value) >= 1,
    'use a whole number, 1 or more',
  ).optional(),
  azurermProvider: provider('azurerm'),
  dependsOn: list(
    where((value) => 'fqn' in recordOf(value), "pass a resource, such as a site's `site` or a node's `vm`"),
    'use a list of resources',
  ).optional(),
};

export const nodeSchema = closedObject({
  ...common,
  siteName: name,
  registrationToken: where(isText(/^\S[^\p{Cc}]*$/u), 'give the token on one line, best as a sensitive variable', {
    secret: true,
  }),
  zone: zone.optional(),
  outsidePrivateIp: privateIp.optional(),
  insidePrivateIp: privateIp.optional(),
  additionalNics: list(closedObject({ subnetId, privateIp: privateIp.optional() }), 'use a list of NICs').optional(),
});

export const siteSchema = closedObject({
  ...common,
  nodeCount: z.literal([1, 3], { error: 'use 1, or 3 for HA' }).optional(),
  zones: list(zone, 'use a list such as ["1", "2", "3"], or [] for no zones').optional(),
  outsidePrivateIps: privateIps,
  insidePrivateIps: privateIps,
  additionalNics: list(closedObject({ subnetId, privateIps }), 'use a list of NICs').optional(),
  onVersionChange: oneOf(['refuse', 'upgrade']).optional(),
  labels: map('use an object with literal keys; values may be references'),
  description: where(
    (value) => typeof value === 'string' && Buffer.byteLength(value) <= 1200,
    'use text of at most 1200 bytes',
  ).optional(),
  siteSettings: map("use an object of the site resource's arguments"),
  volterraProvider: provider('volterra'),
});

const notShared = where(
  () => false,
  'set it on each site: in defaults it would change the whole fleet at once',
).optional();

export const fleetSchema = closedObject({
  defaults: z
    .looseObject({ name: notShared, generation: notShared }, { error: 'use an object of site props' })
    .optional(),
  sites: z.record(z.string(), z.looseObject({}, { error: 'use an object of site props, or {}' }), {
    error: 'use an object with one key for each site',
  }),
});
