import type { XcProvider } from './provider';

export const f5xc: XcProvider = {
  name: 'f5xc',
  urlArgument: 'url',
  wrapper: (choice) => [choice],
  secrets: ['content', 'uid'],
  refreshesSpec: true,
};
