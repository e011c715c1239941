import { codeUnitsOf } from '../lines/encoding.ts';
import type { OpenFile, Place } from '../reading/format.ts';
import { Block, isLineEnd, UNITS } from './block.ts';
import type { Layout } from './layout.ts';
import type { CsvOptions } from './options.ts';

const { QUOTE, SPACE } = UNITS;
const FIRST_LOOK_BYTES = 32 * 1024;

/** Guesses the start of the first row from `offset` up to `stop`. */
export async function locateRow(
  { contents, options, layout }: OpenFile<CsvOptions, Layout>,
  offset: number,
  stop: number,
): Promise<Place | undefined> {
  const { encoding = 'utf-8' } = options;
  const unitBytes = codeUnitsOf(encoding).bytes;
  // The unit before shows whether a line starts right at the offset.
  const start = Math.max(0, Math.ceil(offset / unitBytes) - 1) * unitBytes;
  for (let length = FIRST_LOOK_BYTES; ; length *= 4) {
    const { bytes, isEnd } = await contents.peek(start, length);
    const block = new Block(bytes, encoding, isEnd);
    const isQuoting = options.quoting !== false;
    const isInside = isQuoting && startsInQuotes(block.units, layout.delimiter.charCodeAt(0));
    const lineEnd = firstRowEnd(block.units, isInside, isQuoting);
    if (lineEnd !== undefined) {
      const found = start + block.offsetOf(block.after(lineEnd));
      return found < stop ? { offset: found, line: 0 } : undefined;
    }
    if (isEnd || start + length >= stop) return undefined;
  }
}

/**
 * Text that touches a run of quotes must be inside a quoted field. The first such run gives the
 * state there, and each quote before it turns the state over.
 */
function startsInQuotes(units: Buffer, delimiter: number): boolean {
  const isText = (unit: number) => unit !== delimiter && unit !== SPACE && !isLineEnd(unit);
  let count = 0;
  for (let at = units.indexOf(QUOTE); at !== -1; at = units.indexOf(QUOTE, at)) {
    if (at > 0 && isText(units[at - 1])) return count % 2 === 0;
    for (; units[at] === QUOTE; at++) count++;
    if (isText(units[at])) return count % 2 === 0;
  }
  return false;
}

function firstRowEnd(units: Buffer, startsInside: boolean, isQuoting: boolean): number | undefined {
  let isInside = startsInside;
  for (let at = 0; at < units.length; at++) {
    if (isQuoting && units[at] === QUOTE) isInside = !isInside;
    else if (!isInside && isLineEnd(units[at])) return at;
  }
  return undefined;
}
