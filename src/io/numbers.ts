import { ARRAY_CLASSES, type PackedDType, type TypedArray } from '../tensor/dtypes.ts';

/** A view of the bytes, or a copy where they are not aligned. */
export function asNumbers(bytes: Buffer, dtype: PackedDType): TypedArray {
  const ArrayClass = ARRAY_CLASSES[dtype];
  const size = ArrayClass.BYTES_PER_ELEMENT;
  const { buffer, byteOffset } = bytes.byteOffset % size === 0 ? bytes : new Uint8Array(bytes);
  return new ArrayClass(buffer, byteOffset, bytes.length / size);
}

/** The worth of the last bit of a float16, by its sign and exponent. */
const HALF_UNITS = Float64Array.from(
  { length: 64 },
  (_, top) => (top < 32 ? 1 : -1) * 2 ** (Math.max(1, top % 32) - 25),
);

function widen(half: number): number {
  const exponent = (half >> 10) & 31;
  const fraction = half & 1023;
  const unit = HALF_UNITS[half >> 10];
  if (exponent === 31) return fraction === 0 ? unit * Infinity : NaN;
  return unit * (exponent === 0 ? fraction : 1024 + fraction);
}

/** The values of float16s, given their bits. */
export function widenHalves(halves: Uint16Array): Float32Array {
  const floats = new Float32Array(halves.length);
  for (let i = 0; i < halves.length; i++) floats[i] = widen(halves[i]);
  return floats;
}
