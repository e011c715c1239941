import type { Place } from '../reading/format.ts';

/** Records of one size that lie end to end. */
export interface Grid {
  readonly start: number;
  readonly recordBytes: number;
}

/** How many records it takes to get from one offset to another, or past it. */
export function recordsBetween({ recordBytes }: Grid, from: number, stop: number): number {
  return Math.ceil((stop - from) / recordBytes);
}

/** The first record that starts at or past `offset`, if one does before `stop`. */
export function locateIn(grid: Grid, offset: number, stop: number): Place | undefined {
  const found = grid.start + recordsBetween(grid, grid.start, offset) * grid.recordBytes;
  return found < stop ? { offset: found } : undefined;
}

/** Where each of `count` records starts, after the first. */
export function offsetsIn({ recordBytes }: Grid, count: number): Int32Array {
  const offsets = new Int32Array(count);
  for (let i = 0; i < count; i++) offsets[i] = i * recordBytes;
  return offsets;
}
