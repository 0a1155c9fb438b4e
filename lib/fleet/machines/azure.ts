import { latest, numberAt, textAt, valueAt, type Resource, type UNKNOWN, type Value } from '../../core/snapshot';
import { bootFormatOf, defaultDiskGb, describeImage, imageSizeGb, knownVmSize } from '../../spec/azure';
import { diskEdit, resizing } from './edits';
import type { Image, Machine, MachineEdit, Platform } from './platform';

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

function spelling({ type }: Resource) {
  return SPELLINGS[type as keyof typeof SPELLINGS];
}

/** A copy of a Marketplace image has no reference to it, but still needs its `plan`. */
function imageOf(vm: Resource, values: Value): Image {
  const reference = valueAt(values, spelling(vm).image);
  const image = {
    offer: textAt(reference, 'offer') ?? textAt(values, 'plan', 'product'),
    sku: textAt(reference, 'sku') ?? textAt(values, 'plan', 'name'),
    version: textAt(reference, 'version'),
  };
  return {
    origin: bootFormatOf(image) ? 'customer-edge' : image.offer ? 'other' : 'custom',
    name: describeImage(image),
    floating: image.version?.toLowerCase() === 'latest' ? image.version : undefined,
    sizeGb: imageSizeGb(image),
    defaultDiskGb: defaultDiskGb(image),
  };
}

function read(vm: Resource): Machine {
  const values = latest(vm);
  const { profile, size } = spelling(vm);
  const [name, sizeName] = [textAt(values, 'name'), textAt(values, size)];
  const bootPath = [...profile, 'custom_data'];
  const bootData = textAt(values, ...bootPath);
  return {
    name,
    hostname: textAt(values, ...profile, 'computer_name') ?? name,
    tags: valueAt(values, 'tags'),
    image: imageOf(vm, values),
    size: sizeName === undefined ? undefined : { ...knownVmSize(sizeName), name: sizeName },
    bootPath,
    bootText: bootData && Buffer.from(bootData, 'base64').toString(),
  };
}

function diskOf(vm: Resource): number | undefined | typeof UNKNOWN {
  const path = [spelling(vm).disk, 'disk_size_gb'];
  return vm.omits(...path) ? undefined : numberAt(latest(vm), ...path);
}

function editOf(vm: Resource): MachineEdit {
  const disk = diskEdit(vm, (values) => numberAt(values, spelling(vm).disk, 'disk_size_gb'));
  const growth = disk && disk.to > disk.from ? [`the disk grows from ${disk.from} to ${disk.to} GB`] : [];
  return { disk, stops: [...growth, ...resizing(vm, spelling(vm).size)] };
}

export const azure: Platform = { name: 'azure', title: 'Azure', types: Object.keys(SPELLINGS), read, diskOf, editOf };
