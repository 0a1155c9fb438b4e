import type { Rule } from '../../core/rule';
import { adoption, notCarried } from './adoption-rules';
import { conflictingJoin, duplicate, invalidMachine, nodeCount, uncheckedMachine, unlinkedNode } from './fleet-rules';
import { diskHeadroom, floatingImage, imageDisk, knownFailure, untested, vendorMinimum } from './install-rules';
import { pinMismatch, unknownValue, unpinned } from './pin-rules';
import { diskShrink, downtime, editPending, massDisruption, pinChange, rebuild, siteUpdate } from './plan-rules';
import { halfRebuilt, staleRegistration, unsafeLifecycle } from './rebuild-rules';

/** In the order in which they are reported and documented. */
export const CE_RULES: readonly Rule[] = [
  unpinned,
  knownFailure,
  diskHeadroom,
  imageDisk,
  invalidMachine,
  unknownValue,
  pinMismatch,
  duplicate,
  unsafeLifecycle,
  untested,
  vendorMinimum,
  floatingImage,
  nodeCount,
  unlinkedNode,
  conflictingJoin,
  uncheckedMachine,
  notCarried,
  adoption,
  pinChange,
  siteUpdate,
  editPending,
  staleRegistration,
  halfRebuilt,
  diskShrink,
  downtime,
  rebuild,
  massDisruption,
];
