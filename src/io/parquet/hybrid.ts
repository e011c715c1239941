import { ensure } from '../columnar/limits.ts';
import { Cursor } from './cursor.ts';

/**
 * Fills `output` from Parquet's mix of repeated values and packed bits. Levels and dictionary
 * indices all pass through here, and hyparquet's version is slower and trusts each run's length.
 */
export function unpackHybrid<Output extends Uint8Array | Int32Array>(
  bytes: Buffer,
  width: number,
  output: Output,
): Output {
  ensure(width <= 32, 'its values are too wide');
  if (width === 0) return output;
  const cursor = new Cursor(bytes);
  for (let at = 0; at < output.length;) {
    const header = cursor.varint();
    const isPacked = header % 2 === 1;
    const count = Math.min(isPacked ? (header - 1) * 4 : header / 2, output.length - at) | 0;
    if (isPacked) {
      const size = Math.ceil((count * width) / 8);
      ensure(size <= cursor.left, 'it ends too soon');
      const unpack = width <= 24 ? unpackNarrow : unpackWide;
      unpack(bytes, cursor.offset, width, output, at, at + count);
      cursor.offset += size;
    } else {
      let value = 0;
      for (let shift = 0; shift < width; shift += 8) value |= cursor.byte() << shift;
      output.fill(value, at, at + count);
    }
    at += count;
  }
  return output;
}

type Unpack = (
  bytes: Buffer,
  offset: number,
  width: number,
  output: Uint8Array | Int32Array,
  start: number,
  end: number,
) => void;

const unpackNarrow: Unpack = (bytes, offset, width, output, start, end) => {
  const mask = (1 << width) - 1;
  for (let i = start, held = 0, bits = 0; i < end; i++) {
    for (; bits < width; bits += 8) held |= bytes[offset++] << bits;
    output[i] = held & mask;
    held >>>= width;
    bits -= width;
  }
};

const unpackWide: Unpack = (bytes, offset, width, output, start, end) => {
  for (let i = start, held = 0, bits = 0; i < end; i++) {
    for (; bits < width; bits += 8) held += bytes[offset++] * 2 ** bits;
    output[i] = held % 2 ** width;
    held = Math.floor(held / 2 ** width);
    bits -= width;
  }
};
