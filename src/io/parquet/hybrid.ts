import { viewOf } from '../../tensor/dtypes.ts';
import { ensure } from '../columnar/limits.ts';
import { Cursor } from './cursor.ts';

// Parquet's mix of repeated values and packed bits. Levels and dictionary indices all pass through
// here, and hyparquet's decoder is slower and trusts the length of each run.

/** A value this wide lies within one word, wherever in a byte it starts. */
const WIDEST_IN_A_WORD = 25;

/** Fills `output`, which must be zeroed. */
export function unpackHybrid<Output extends Uint8Array | Int32Array>(
  bytes: Buffer,
  width: number,
  output: Output,
): Output {
  ensure(width <= 32, 'its values are too wide');
  if (width === 0) return output;
  const cursor = new Cursor(bytes);
  const view = viewOf(bytes);
  for (let at = 0; at < output.length;) {
    const header = cursor.varint();
    const isPacked = header % 2 === 1;
    const end = Math.min(at + (isPacked ? (header - 1) * 4 : header / 2), output.length) | 0;
    if (isPacked) {
      const size = Math.ceil(((end - at) * width) / 8);
      ensure(size <= cursor.left, 'it ends too soon');
      const fitsWords = width <= WIDEST_IN_A_WORD && size + 4 <= cursor.left;
      (fitsWords ? unpackByWords : unpackByBytes)(view, cursor.offset, width, output, at, end);
      cursor.offset += size;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= cursor.byte() << shift;
      output.fill(value, at, end);
    }
    at = end;
  }
  return output;
}

/** Whether the bytes begin with one run that repeats this level `count` times. */
export function isConstant(bytes: Buffer, level: number, count: number): boolean {
  const cursor = new Cursor(bytes);
  return cursor.left > 0 && cursor.varint() === 2 * count && cursor.byte() === level;
}

type Unpack = (
  view: DataView,
  offset: number,
  width: number,
  output: Uint8Array | Int32Array,
  start: number,
  end: number,
) => void;

const unpackByWords: Unpack = (view, offset, width, output, start, end) => {
  const mask = (1 << width) - 1;
  for (let i = start, bit = 0; i < end; i++, bit += width) {
    output[i] = (view.getInt32(offset + (bit >> 3), true) >> (bit & 7)) & mask;
  }
};

const unpackByBytes: Unpack = (view, offset, width, output, start, end) => {
  const range = 2 ** width;
  for (let i = start, held = 0, scale = 1; i < end; i++) {
    for (; scale < range; scale *= 256) held += view.getUint8(offset++) * scale;
    const rest = Math.floor(held / range);
    output[i] = held - rest * range;
    held = rest;
    scale /= range;
  }
};
