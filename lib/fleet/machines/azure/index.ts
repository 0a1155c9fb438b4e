import type { Platform } from '../platform';
import { azureClaims } from './claims';
import { azureEditOf } from './edit';
import { azureBlindSpots, azureFaultsOf } from './faults';
import { azureDiskOf, azureInterfacesOf, readAzureMachine } from './machine';
import { AZURE_MACHINE_TYPES, NIC } from './spellings';

export const azurePlatform: Platform = {
  name: 'azure',
  title: 'Azure',
  types: AZURE_MACHINE_TYPES,
  interfaceTypes: [NIC],
  read: readAzureMachine,
  diskOf: azureDiskOf,
  interfacesOf: azureInterfacesOf,
  editOf: azureEditOf,
  faultsOf: azureFaultsOf,
  blindSpots: azureBlindSpots,
  claimsIn: azureClaims,
};
