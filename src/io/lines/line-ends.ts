import type { CodeUnits } from './encoding.ts';

/** The line ends in some bytes, as offsets from their start. */
export interface LineEnds {
  /** Where each line's text stops. */
  readonly stops: number[];
  /** Where the line after it starts. */
  readonly nexts: number[];
}

/** Small enough that its text stays out of V8's large object space, which is slow. */
const PIECE_BYTES = 48 * 1024;

/** The bytes whose meaning cannot change: not half a code unit, or a CR that an LF may follow. */
export function settledLength(bytes: Buffer, units: CodeUnits): number {
  const whole = bytes.length - (bytes.length % units.bytes);
  const last = bytes.toString(units.view, Math.max(0, whole - units.bytes), whole);
  return last === units.carriageReturn ? whole - units.bytes : whole;
}

/** Those up to the first that ends at or past `stop`. A CR at the very end counts as one. */
export function findLineEnds(bytes: Buffer, units: CodeUnits, stop: number): LineEnds {
  const ends: LineEnds = { stops: [], nexts: [] };
  for (let start = 0; start < bytes.length && (ends.nexts.at(-1) ?? 0) < stop;) {
    const piece = bytes.subarray(start, start + PIECE_BYTES);
    const length = start + PIECE_BYTES < bytes.length ? settledLength(piece, units) : piece.length;
    // Searching a string is several times cheaper per call than searching a Buffer.
    addLineEnds(ends, piece.toString(units.view, 0, length), units, start, stop);
    start += length;
  }
  return ends;
}

export function addLineEnds(
  { stops, nexts }: LineEnds,
  view: string,
  { bytes, lineFeed, carriageReturn }: CodeUnits,
  base: number,
  lastStop: number,
): void {
  let feed = view.indexOf(lineFeed);
  let carriage = view.indexOf(carriageReturn);
  while (feed !== -1 || carriage !== -1) {
    const isCarriage = carriage !== -1 && (feed === -1 || carriage < feed);
    const stop = isCarriage ? carriage : feed;
    const next = isCarriage && feed === carriage + 1 ? stop + 2 : stop + 1;
    stops.push(base + stop * bytes);
    nexts.push(base + next * bytes);
    if (base + next * bytes >= lastStop) return;
    if (isCarriage) carriage = view.indexOf(carriageReturn, next);
    if (feed !== -1 && feed < next) feed = view.indexOf(lineFeed, next);
  }
}
