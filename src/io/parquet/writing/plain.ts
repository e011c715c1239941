import { ARRAY_CLASSES, asBuffer, type NumericDType } from '../../../tensor/dtypes.ts';
import type { LeafType } from './fields.ts';

const LENGTH_BYTES = 4;
/** Up to this length, a loop is quicker than a call into Node. */
const SHORT_TEXT = 24;

/** Parquet's PLAIN encoding. The library's takes a call for each number and an array for each string. */
export function encodePlain(type: LeafType, values: ArrayLike<unknown>): Uint8Array {
  switch (type) {
    case 'null':
    case 'bool':
      return encodeBits(values as Uint8Array);
    case 'string':
      return encodeStrings(values as string[]);
    case 'bytes':
      return encodeBytes(values as Uint8Array[]);
    case 'timestamp':
      return encodeNumbers('int64', values);
    default:
      return encodeNumbers(ARRAY_CLASSES[type].BYTES_PER_ELEMENT < 4 ? 'int32' : type, values);
  }
}

function encodeNumbers(dtype: NumericDType, values: ArrayLike<unknown>): Uint8Array {
  const data = new ARRAY_CLASSES[dtype](values.length) as Float64Array;
  data.set(values as ArrayLike<number>);
  if (dtype === 'float32' || dtype === 'float64') {
    // There are many NaNs, and which one arrives depends on the threads that it has crossed.
    for (let i = 0; i < data.length; i++) if (Number.isNaN(data[i])) data[i] = NaN;
  }
  return asBuffer(data);
}

function encodeBits(values: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(Math.ceil(values.length / 8));
  for (let i = 0; i < values.length; i++) if (values[i] !== 0) bytes[i >>> 3] |= 1 << (i & 7);
  return bytes;
}

function encodeBytes(values: readonly Uint8Array[]): Uint8Array {
  const bytes = Buffer.allocUnsafe(values.reduce((n, { length }) => n + LENGTH_BYTES + length, 0));
  let at = 0;
  for (const value of values) {
    at = bytes.writeUInt32LE(value.length, at);
    bytes.set(value, at);
    at += value.length;
  }
  return bytes;
}

function encodeStrings(values: readonly string[]): Uint8Array {
  // A code unit takes at most three bytes.
  const room = values.reduce((sum, { length }) => sum + LENGTH_BYTES + 3 * length, 0);
  const bytes = Buffer.allocUnsafe(room);
  let at = 0;
  for (const text of values) {
    const length = writeText(bytes, at + LENGTH_BYTES, text);
    at = bytes.writeUInt32LE(length, at) + length;
  }
  return bytes.subarray(0, at);
}

function writeText(bytes: Buffer, at: number, text: string): number {
  if (text.length > SHORT_TEXT) return bytes.write(text, at, 3 * text.length);
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit > 0x7f) return bytes.write(text, at, 3 * text.length);
    bytes[at + i] = unit;
  }
  return text.length;
}
