import type { Resource } from '../../core/snapshot';
import { f5xc } from './f5xc';
import type { XcProvider } from './provider';
import { volterra } from './volterra';
import { xcsh } from './xcsh';

const PROVIDERS = [volterra, xcsh, f5xc];
const SITES = new Map(PROVIDERS.map((provider) => [`${provider.name}_securemesh_site_v2`, provider]));
const TOKENS = new Map(PROVIDERS.map((provider) => [`${provider.name}_token`, provider]));

/** Nothing for a resource that is no Secure Mesh v2 site. */
export function siteProvider({ type }: Resource): XcProvider | undefined {
  return SITES.get(type);
}

/** Nothing for a resource that is no registration token. */
export function tokenProvider({ type }: Resource): XcProvider | undefined {
  return TOKENS.get(type);
}
