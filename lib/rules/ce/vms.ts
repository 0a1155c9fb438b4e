import type { MarketplaceImage } from '../../core/azure';
import { numberAt, textAt, valueAt, type Resource, type UNKNOWN, type Value } from '../../core/snapshot';

/** Where each azurerm VM resource keeps what the rules read. */
const SPELLINGS = {
  azurerm_linux_virtual_machine: { disk: 'os_disk', image: 'source_image_reference', size: 'size', profile: [] },
  azurerm_virtual_machine: {
    disk: 'storage_os_disk',
    image: 'storage_image_reference',
    size: 'vm_size',
    profile: ['os_profile'],
  },
} as const;

export function isVm({ type }: Resource): boolean {
  return Object.hasOwn(SPELLINGS, type);
}

function spelling({ type }: Resource) {
  return SPELLINGS[type as keyof typeof SPELLINGS];
}

export function diskPath(vm: Resource): string[] {
  return [spelling(vm).disk, 'disk_size_gb'];
}

export function customDataPath(vm: Resource): string[] {
  return [...spelling(vm).profile, 'custom_data'];
}

export function diskOf(vm: Resource, values: Value): number | undefined | typeof UNKNOWN {
  return numberAt(values, ...diskPath(vm));
}

export function sizeOf(vm: Resource, values: Value): Value {
  return valueAt(values, spelling(vm).size);
}

export function hostnameOf(vm: Resource, values: Value): string | undefined {
  return textAt(values, ...spelling(vm).profile, 'computer_name') ?? textAt(values, 'name');
}

/** A copy of a Marketplace image has no reference to it, but still needs its `plan`. */
export function imageOf(vm: Resource, values: Value): Partial<MarketplaceImage> {
  const image = valueAt(values, spelling(vm).image);
  return {
    offer: textAt(image, 'offer') ?? textAt(values, 'plan', 'product'),
    sku: textAt(image, 'sku') ?? textAt(values, 'plan', 'name'),
    version: textAt(image, 'version'),
  };
}
