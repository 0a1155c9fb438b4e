import { stripVTControlCharacters } from 'node:util';

/** One character with the colour codes before it, or the codes that end a line. */
// eslint-disable-next-line no-control-regex
const CELL = /(?:\u001b\[\d+m)*[^\u001b]|(?:\u001b\[\d+m)+/gu;

function lengthOf(text: string): number {
  return stripVTControlCharacters(text).length;
}

/** Breaks at spaces, and within a word only if no line could hold it. Later lines hang under the first. */
function wrap(line: string, width: number): string[] {
  if (lengthOf(line) <= width) return [line];
  const indent = /^ */.exec(line)?.[0].slice(0, width / 4) ?? '';
  const hanging = indent && `${indent}  `;
  const lines = [indent];
  const room = () => width - lengthOf(lines.at(-1) ?? '');
  for (const [, gap = '', word = ''] of line.trim().matchAll(/( *)([^ ]+)/g)) {
    // A line that begins with :: is a command to a CI runner.
    const lead = word.startsWith('::') ? `${hanging}\\` : hanging;
    if (gap && gap.length + lengthOf(word) > room()) lines.push(lead);
    else lines[lines.length - 1] += gap;
    for (const cell of lengthOf(word) > room() ? (word.match(CELL) ?? []) : [word]) {
      if (lengthOf(cell) > room()) lines.push(cell === ':' ? `${hanging}\\` : hanging);
      lines[lines.length - 1] += cell;
    }
  }
  return lines;
}

export function fitted(lines: readonly string[], width: number | undefined): string[] {
  return width === undefined
    ? [...lines]
    : lines.flatMap((text) => text.split('\n')).flatMap((line) => wrap(line, width));
}
