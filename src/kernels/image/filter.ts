import type { Span } from './geometry.ts';

/** The weights of one result pixel add up to exactly this, so a flat colour stays as it is. */
export const WEIGHT_SUM = 1 << 14;
/** resample.wat takes this many taps at once, and any more in pairs. */
export const MIN_TAPS = 4;

/**
 * How many source pixels each result pixel of a span reads. The filter is a triangle, widened by the
 * reduction so that every source pixel counts and fine patterns do not alias.
 */
export function tapsOf(span: Span): number {
  const { first, end } = span;
  const reach = Math.min(Math.ceil(2 * radiusOf(span)), end - first);
  return Math.max(MIN_TAPS, reach + (reach % 2));
}

/** The size of one entry of a filter table: an int32 address, then an int16 weight for each tap. */
export function entryBytesOf(span: Span): number {
  return 4 + 2 * tapsOf(span);
}

/**
 * Writes a filter table at `table`, an entry for each result pixel. The span's first whole pixel is
 * at the address `origin`, and the next ones are `step` bytes apart. Only a span of fewer pixels
 * than taps has taps past its end, and those weigh nothing.
 */
export function writeFilter(
  memory: DataView,
  table: number,
  span: Span,
  origin: number,
  step: number,
): void {
  const { first, end } = span;
  const taps = tapsOf(span);
  const entryBytes = entryBytesOf(span);
  const radius = radiusOf(span);
  const scale = span.length / span.count;
  for (let index = 0; index < span.count; index++) {
    const center = span.start + (index + 0.5) * scale - 0.5;
    const from = Math.max(first, Math.min(Math.floor(center - radius) + 1, end - taps));
    const inside = Math.min(taps, end - from);
    let total = 0;
    for (let tap = 0; tap < inside; tap++) total += triangle(from + tap - center, radius);

    const entry = table + entryBytes * (span.reversed ? span.count - 1 - index : index);
    memory.setInt32(entry, origin + (from - first) * step, true);
    // Rounding the running sum, and not each weight, keeps the total exact.
    const unit = WEIGHT_SUM / total;
    let sum = 0;
    let given = 0;
    for (let tap = 0; tap < taps; tap++) {
      if (tap < inside) sum += triangle(from + tap - center, radius);
      const due = (sum * unit + 0.5) | 0;
      memory.setInt16(entry + 4 + 2 * tap, due - given, true);
      given = due;
    }
  }
}

function radiusOf({ length, count }: Span): number {
  return Math.max(1, length / count);
}

function triangle(distance: number, radius: number): number {
  const height = radius - Math.abs(distance);
  return height > 0 ? height : 0;
}
