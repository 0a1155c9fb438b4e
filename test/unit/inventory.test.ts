import { CeFleet, check, readInventory } from '../../lib';
import { DEFAULTS } from '../support/props';
import { refusalOf, synthesized } from '../support/stacks';
import { tempFile } from '../support/temp';

const read = (text, name = 'sites.yaml') => readInventory(tempFile(text, name));

test('reads scalars as meant, with anchors and merge keys, and lets code add the rest', () => {
  const inventory = read(`
defaults: { diskSizeGb: "80" }
sites:
  east: &east { zones: [1], tags: { version: 1.10 } }
  west: { <<: *east, zones: [2] }
  north:
`);
  const tags = { version: '1.10' };
  expect(inventory).toEqual({
    defaults: { diskSizeGb: 80 },
    sites: { east: { zones: ['1'], tags }, west: { zones: ['2'], tags }, north: {} },
  });
  const json = synthesized(
    (stack) => new CeFleet(stack, 'fleet', { ...inventory, defaults: { ...DEFAULTS, ...inventory.defaults } }),
  );
  expect(check(json).summary.sites).toBe(3);
});

test('reads JSON with comments and tabs', () => {
  expect(read('{\n\t// ours\n\t"sites": { "east": { "wave": 1 } }\n}', 'sites.json')).toEqual({
    sites: { east: { wave: 1 } },
  });
});

test('reports every mistake at once, with its line and the nearest key', () => {
  const text =
    'defaults:\n  osVersion: latest\nsites:\n  east:\n    locaton: eastus\n    nodeCount: 2\n  west:\n    wave: 1\n    wave: 2\n';
  const message = refusalOf(() => read(text));
  expect(message.match(/sites\.yaml:\d+/g)).toEqual([2, 5, 6, 9].map((line) => `sites.yaml:${line}`));
  expect(message).toContain('location');
});

const bomb = Array.from({ length: 12 }, (_, at) => `x-${at + 1}: &a${at + 1} [${Array(9).fill(`*a${at}`)}]`);

test.each([
  ['an empty file', '', 'is empty'],
  ['a list', '- east', 'is not a fleet'],
  ['two documents', 'sites: {}\n---\nsites: {}', 'several'],
  ['aliases that multiply', ['x-0: &a0 [x]', ...bomb, 'sites: {}'].join('\n'), 'alias'],
  ['an alias of itself', 'sites: &all { east: *all }', 'alias'],
  ['a huge file', `sites: {}\n#${'x'.repeat(2 ** 25)}`, 'MB'],
])('refuses %s', (_, text, words) => {
  expect(refusalOf(() => read(text))).toContain(words);
});
