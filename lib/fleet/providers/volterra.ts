import type { XcProvider } from './provider';

export const volterra: XcProvider = { name: 'volterra', wrapper: () => [], secrets: ['id'], refreshesSpec: false };
