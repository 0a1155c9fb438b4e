import { isDeepStrictEqual } from 'node:util';
import { recordOf } from '../core/collections';
import { holdsUnknown, valueAt } from '../core/snapshot';
import { isKept, type Site } from './model';

/** The labels, description and settings that a site's code has and the site was not given. Unknown ones are left out. */
export function undeliveredEdits({ record }: Site): string[] {
  if (!record || !isKept(record.resource)) return [];
  const held = record.at('held.settings');
  const configured = record.at('configured.settings');
  return Object.keys({ ...recordOf(held), ...recordOf(configured) }).filter(
    (key) =>
      !holdsUnknown(valueAt(configured, key)) && !isDeepStrictEqual(valueAt(held, key), valueAt(configured, key)),
  );
}
