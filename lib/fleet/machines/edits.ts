import { textAt, UNKNOWN, valueAt, type Resource, type Value } from '../../core/snapshot';
import type { MachineEdit } from './platform';

// What an update in place looks like on any cloud.

export function diskEdit({ before, after }: Resource, sizeIn: (values: Value) => unknown): MachineEdit['disk'] {
  const [from, to] = [sizeIn(before), sizeIn(after)];
  return typeof from === 'number' && typeof to === 'number' ? { from, to } : undefined;
}

export function resizing({ before, after }: Resource, attribute: string): string[] {
  const [from, to] = [textAt(before, attribute), valueAt(after, attribute)];
  if (from && to === UNKNOWN) return [`the VM may be resized from ${from}`];
  const isResized = from && typeof to === 'string' && from.toLowerCase() !== to.toLowerCase();
  return isResized ? [`the VM is resized from ${from} to ${to}`] : [];
}
