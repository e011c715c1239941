import { constants } from 'node:buffer';
import { bytesColumn, textColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import type { Place, Problem, Records } from '../reading/format.ts';
import { codeUnitsOf, createDecoder } from './encoding.ts';
import { addLineEnds, findLineEnds, settledLength, type LineEnds } from './line-ends.ts';

export interface LinePlace extends Place {
  /** The number of the next line, from 1. */
  readonly line: number;
  /** `offset` is within a line that was refused before its end was seen. The next line follows it. */
  readonly refused?: true;
}

export interface LineRules {
  readonly encoding: string;
  readonly maxRecordBytes: number;
}

/** The lines in some bytes, which `scan` shows from the place `from` on. */
export function parseLines(
  window: Buffer,
  stop: number,
  isEnd: boolean,
  from: LinePlace,
  rules: LineRules,
): Records<LinePlace> | undefined {
  const units = codeUnitsOf(rules.encoding);
  const bytes = isEnd ? window : window.subarray(0, settledLength(window, units));
  const ends = findLineEnds(bytes, units, from.refused ? 1 : stop);
  const { stops, nexts } = ends;
  if (isEnd && (nexts.at(-1) ?? 0) < Math.min(from.refused ? 1 : stop, bytes.length)) {
    stops.push(bytes.length);
    nexts.push(bytes.length);
  }
  const { offset, line } = from;
  if (from.refused) {
    const next = nexts.length > 0 ? { offset: offset + nexts[0], line } : skipping(from, bytes);
    return bytes.length > 0 ? { column: valueColumn([]), next } : undefined;
  }
  const limit = Math.min(rules.maxRecordBytes, constants.MAX_STRING_LENGTH);
  if (nexts.length === 0) {
    // A line is refused as soon as it passes the limit: its end may be gigabytes away.
    if (bytes.length <= limit) return undefined;
    const [first, next] = [new Int32Array(1), skipping({ offset, line: line + 1 }, bytes)];
    const problems = [tooLong(0, rules)];
    return { column: valueColumn([undefined]), problems, offsets: first, lines: first, next };
  }
  const starts = startsOf(ends);
  const problems: Problem[] = [];
  const lines = new Int32Array(starts.length);
  for (let row = 0; row < starts.length; row++) {
    lines[row] = row;
    if (stops[row] - starts[row] > limit) problems.push(tooLong(row, rules));
  }
  const length = nexts[nexts.length - 1];
  const column = decode(bytes.subarray(0, length), starts, stops, rules.encoding, problems);
  const next = { offset: offset + length, line: line + starts.length };
  return { column, problems, offsets: starts, lines, next };
}

const skipping = ({ offset, line }: LinePlace, bytes: Buffer): LinePlace => ({
  offset: offset + bytes.length,
  line,
  refused: true,
});

function startsOf({ nexts }: LineEnds): Int32Array {
  const starts = new Int32Array(nexts.length);
  for (let row = 1; row < nexts.length; row++) starts[row] = nexts[row - 1];
  return starts;
}

/** With one call to the decoder for all of the lines, unless one of them is bad. */
function decode(
  bytes: Buffer,
  starts: Int32Array,
  stops: readonly number[],
  encoding: string,
  problems: Problem[],
): Column {
  if (encoding === 'bytes') return bytesColumn(bytes, starts, new Int32Array(stops));
  const decodeStrictly = createDecoder(encoding);
  const tryDecode = (some: Buffer): string | undefined => {
    try {
      return decodeStrictly(some);
    } catch {
      return undefined;
    }
  };
  const text = problems.length === 0 ? tryDecode(bytes) : undefined;
  // Where each byte became one character, the line ends are known and need no second search.
  if (text?.length === bytes.length) return textColumn(text, starts, new Int32Array(stops));
  if (text !== undefined) return linesOf(text, starts.length);
  const refused = new Map(problems.splice(0).map((problem) => [problem.row, problem]));
  const lines = stops.map((stop, row) => {
    const line = refused.has(row) ? undefined : tryDecode(bytes.subarray(starts[row], stop));
    if (line === undefined) problems.push(refused.get(row) ?? misencoded(row, encoding));
    return line;
  });
  return valueColumn(lines);
}

function linesOf(text: string, count: number): Column {
  const ends: LineEnds = { stops: [], nexts: [] };
  addLineEnds(ends, text, codeUnitsOf('utf-8'), 0, Infinity);
  if (ends.stops.length < count) {
    ends.stops.push(text.length);
    ends.nexts.push(text.length);
  }
  return textColumn(text, startsOf(ends), new Int32Array(ends.stops));
}

function tooLong(row: number, { maxRecordBytes }: LineRules): Problem {
  const message =
    maxRecordBytes <= constants.MAX_STRING_LENGTH
      ? `it is longer than ${maxRecordBytes} bytes. Raise the maxRecordBytes option if that is meant.`
      : `it is longer than ${constants.MAX_STRING_LENGTH} bytes, the most that a string can hold.`;
  return { row, code: 'ERR_LIMIT', message };
}

function misencoded(row: number, encoding: string): Problem {
  const message =
    `it is not valid ${encoding}. Set the encoding option to the file's ` +
    "encoding, such as 'windows-1252' or 'utf-16le'. readLines() also takes 'bytes'.";
  return { row, code: 'ERR_DATA_LOSS', message };
}
