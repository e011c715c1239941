import type { TensorType } from '../program/routine.ts';

export type FloatType = 'float32' | 'float64';
export type WideType = 'int64' | 'uint64';
export type NarrowType = Exclude<TensorType, FloatType | WideType | 'bool' | 'bytes'>;

export const isFloat = (type: TensorType): type is FloatType =>
  type === 'float32' || type === 'float64';

export const isWide = (type: TensorType): type is WideType => type === 'int64' || type === 'uint64';

export const WRAP_NARROW: Readonly<Record<NarrowType, (x: number) => number>> = {
  int8: (x) => (x << 24) >> 24,
  int16: (x) => (x << 16) >> 16,
  int32: (x) => x | 0,
  uint8: (x) => x & 0xff,
  uint16: (x) => x & 0xffff,
  uint32: (x) => x >>> 0,
};

export const WRAP_WIDE: Readonly<Record<WideType, (x: bigint) => bigint>> = {
  int64: (x) => BigInt.asIntN(64, x),
  uint64: (x) => BigInt.asUintN(64, x),
};

/** Keeps the sign of a number below 1. */
const zeroLike = Math.trunc;

/** Rounds to the type. TensorFlow has the processor take a subnormal number for zero. */
export const ROUND: Readonly<Record<FloatType, (x: number) => number>> = {
  float32: (x) => (Math.abs(x) < 2 ** -126 - 2 ** -151 ? zeroLike(x) : Math.fround(x)),
  float64: (x) => (Math.abs(x) < 2 ** -1022 ? zeroLike(x) : x),
};
