import type { XcProvider } from './provider';

export const xcsh: XcProvider = { name: 'xcsh', wrapper: () => [], secrets: ['uid'], refreshesSpec: false };
