import type { Resource } from '../../core/snapshot';
import { azurePlatform } from './azure/index';
import type { Platform } from './platform';

export const PLATFORMS: readonly Platform[] = [azurePlatform];

const BY_TYPE = new Map(PLATFORMS.flatMap((platform) => platform.types.map((type) => [type, platform])));

/** Nothing for a resource that is no machine. */
export function machinePlatform({ type }: Resource): Platform | undefined {
  return BY_TYPE.get(type);
}
