import type { Rule } from '../../core/rule';
import { diskHeadroom, floatingImage, imageDisk, knownFailure, untested, vendorMinimum } from './install-rules';
import { pinMismatch, unknownValue, unlinkedNode, unpinned } from './pin-rules';
import { diskShrink, downtime, massDisruption, pinChange, rebuild, siteUpdate, staleRegistration } from './plan-rules';

/** In the order in which they are reported and documented. */
export const CE_RULES: readonly Rule[] = [
  unpinned,
  knownFailure,
  diskHeadroom,
  imageDisk,
  unknownValue,
  pinMismatch,
  untested,
  vendorMinimum,
  floatingImage,
  unlinkedNode,
  pinChange,
  siteUpdate,
  staleRegistration,
  diskShrink,
  downtime,
  rebuild,
  massDisruption,
];
