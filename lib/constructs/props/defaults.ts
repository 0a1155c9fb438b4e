import { bootFormatOf, DEFAULT_IMAGE, type MarketplaceImage } from '../../core/azure';
import { FIRST_GENERATION } from '../../core/conventions';
import type { CeCommonProps, CeSiteProps, CustomImage } from './types';

// Deployed sites hold these values, so a different default would demand a rebuild of every one.

export const ADMIN_USERNAME = 'cloud-user';
const HA_ZONES = ['1', '2', '3'];

export function isCustom(image: MarketplaceImage | CustomImage): image is CustomImage {
  return 'id' in image;
}

export function planOf(image: MarketplaceImage | CustomImage): CustomImage['plan'] {
  return isCustom(image) ? image.plan : { publisher: image.publisher, product: image.offer, name: image.sku };
}

/** As much as is known of the Marketplace image behind an image. */
export function originOf(image: MarketplaceImage | CustomImage): Partial<MarketplaceImage> {
  return isCustom(image) ? { offer: image.plan?.product, sku: image.plan?.name } : image;
}

export function defaultsFor(props: Partial<CeCommonProps>) {
  const image = props.image ?? DEFAULT_IMAGE;
  return {
    image,
    bootFormat: props.bootFormat ?? bootFormatOf(originOf(image)),
    vmSize: props.vmSize ?? 'Standard_D8_v4',
    diskType: props.diskType ?? 'StandardSSD_LRS',
    publicIp: props.publicIp ?? true,
    acceleratedNetworking: props.acceleratedNetworking ?? false,
    generation: props.generation ?? FIRST_GENERATION,
  };
}

/** The zone of each node, or none at all. */
export function zonesOf({ zones, nodeCount = 1 }: CeSiteProps): string[] {
  const choices = zones ?? (nodeCount === 1 ? [] : HA_ZONES);
  return Array.from({ length: nodeCount }, (_, index) => choices[index % choices.length] ?? []).flat();
}
