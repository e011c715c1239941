import { isUtf8 } from 'node:buffer';
import { isRecord } from '../../tensor/structure.ts';
import { recordColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import type { LinePlace } from '../lines/parse.ts';
import type { Records } from '../reading/format.ts';
import { parseJson } from './parse.ts';
import {
  BooleanSlot,
  ListSlot,
  match,
  NO_MATCH,
  NumberSlot,
  StringSlot,
  type Slot,
} from './slots.ts';

// Programs write line after line that differ only in their values. Those go from bytes straight to
// columns, with the first line as their template. Anything else is left to JSON.parse.

const [LINE_FEED, QUOTE, OPEN_LIST, LOWER_T, LOWER_F, MINUS, ZERO, NINE] = Buffer.from('\n"[tf-09');

/** Past these, `JSON.parse` does as well, and it checks the limit on nesting. */
const MOST_SLOTS = 1024;
const MAX_DEPTH = 8;

interface Template {
  /** What comes before each slot, and last what ends the line. */
  readonly literals: readonly Buffer[];
  readonly slots: readonly Slot[];
  /** The line's value, with the number of its slot in the place of each leaf but null. */
  readonly skeleton: unknown;
}

/** The records in a window up to the first line end at or past `stop`, if all of them fit one template. */
export function parseAlike(
  window: Buffer,
  stop: number,
  from: LinePlace,
  maxRecordBytes: number,
): Records<LinePlace> | undefined {
  const bytes = window.subarray(0, window.lastIndexOf(LINE_FEED) + 1);
  const firstEnd = bytes.indexOf(LINE_FEED) + 1;
  const template =
    firstEnd < Math.min(stop, bytes.length, maxRecordBytes) && templateOf(bytes, firstEnd);
  if (!template) return undefined;
  const offsets = [0];
  let at = firstEnd;
  while (at < stop && at < bytes.length) {
    const start = at;
    at = matchLine(bytes, start, template);
    if (at === NO_MATCH || at - start > maxRecordBytes) return undefined;
    offsets.push(start);
  }
  const { length } = offsets;
  const column = isUtf8(bytes.subarray(0, at)) && assemble(template, length);
  if (!column) return undefined;
  const lines = new Int32Array(length);
  for (let row = 0; row < length; row++) lines[row] = row;
  const next = { offset: from.offset + at, line: from.line + length };
  return { column, offsets: new Int32Array(offsets), lines, next };
}

function matchLine(bytes: Buffer, start: number, { literals, slots }: Template): number {
  let at = start;
  for (let i = 0; i < slots.length; i++) {
    if ((at = match(bytes, at, literals[i])) === NO_MATCH) return NO_MATCH;
    if ((at = slots[i].read(at)) === NO_MATCH) return NO_MATCH;
  }
  return match(bytes, at, literals[slots.length]);
}

/** Its slots have read the first line. */
function templateOf(bytes: Buffer, end: number): Template | undefined {
  const literals: Buffer[] = [];
  const slots: Slot[] = [];
  let literalStart = 0;
  for (let at = 0; at < end;) {
    const slot = slotFor(bytes, at);
    const next = slot === undefined ? at + 1 : slot.read(at);
    if (next === NO_MATCH || slots.length > MOST_SLOTS) return undefined;
    if (slot !== undefined && !isKey(bytes, next)) {
      literals.push(bytes.subarray(literalStart, at));
      slots.push(slot);
      literalStart = next;
    }
    at = next;
  }
  literals.push(bytes.subarray(literalStart, end));
  const skeleton = skeletonOf(literals);
  return skeleton === undefined ? undefined : { literals, slots, skeleton };
}

function slotFor(bytes: Buffer, at: number): Slot | undefined {
  const byte = bytes[at];
  if (byte === QUOTE) return new StringSlot(bytes);
  if (byte === OPEN_LIST) return new ListSlot(bytes);
  if (byte === LOWER_T || byte === LOWER_F) return new BooleanSlot(bytes);
  return byte === MINUS || (byte >= ZERO && byte <= NINE) ? new NumberSlot(bytes) : undefined;
}

const COLON = ':'.charCodeAt(0);

/** One with a space before its colon is taken for a value, and then the skeleton is not valid. */
const isKey = (bytes: Buffer, end: number): boolean => bytes[end] === COLON;

/** Parsing it checks the syntax of every line that fits, and orders the keys as for any of them. */
function skeletonOf(literals: readonly Buffer[]): unknown {
  const text = literals
    .map((literal, i) => `${i === 0 ? '' : ` ${i - 1} `}${literal.toString()}`)
    .join('');
  // A carriage return would end the line.
  if (/\r(?!\n)/.test(text)) return undefined;
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function assemble({ slots, skeleton }: Template, length: number): Column | undefined {
  const columns = slots.map((slot) => slot.finish());
  function columnAt(part: unknown, depth: number): Column | undefined {
    if (part === null) return valueColumn(new Array(length).fill(null));
    if (!isRecord(part)) return columns[part as number];
    if (depth === MAX_DEPTH) return undefined;
    const fields = Object.values(part).map((field) => columnAt(field, depth + 1));
    return fields.includes(undefined)
      ? undefined
      : recordColumn(length, Object.keys(part), fields as Column[]);
  }
  return columns.includes(undefined) ? undefined : columnAt(skeleton, 0);
}
