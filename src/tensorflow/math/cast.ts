import type { TensorType } from '../program/routine.ts';
import type { EntryFunction } from './broadcast.ts';
import { isFloat, isWide, ROUND, WRAP_NARROW, WRAP_WIDE, type NarrowType } from './numbers.ts';

// C++ leaves a float that does not fit an integer undefined. These give what x86-64 does.
const toInt32 = (x: number): number => (Math.abs(x) < 2 ** 31 ? x : -(2 ** 31));
const toInt64 = (x: number): bigint => BigInt(Math.abs(x) < 2 ** 63 ? Math.trunc(x) : -(2 ** 63));

function toUint64(x: number): bigint {
  if (x >= 2 ** 63) return x < 2 ** 64 ? BigInt(x) : 0n;
  return WRAP_WIDE.uint64(toInt64(x));
}

/** Going through a double would round twice, so the bits that it lacks are folded into its last. */
function wideToFloat32(x: bigint): number {
  const near = Number(x);
  if (Number.isSafeInteger(near)) return Math.fround(near);
  return Math.fround(Number((x >> 11n) | (x & 0x7ffn ? 1n : 0n)) * 2 ** 11);
}

const bits = new DataView(new ArrayBuffer(8));

/** Clears the 29 bits of a double that a float has no room for. */
function truncateToFloat32(x: number): number {
  bits.setFloat64(0, x);
  bits.setUint32(4, bits.getUint32(4) & 0xe0000000);
  return ROUND.float32(bits.getFloat64(0));
}

/** What Cast does to an entry. Neither type is bytes, unless both are. */
export function cast(from: TensorType, to: TensorType, truncates = false): EntryFunction {
  if (from === to) return (x) => x;
  if (isFloat(from)) {
    const round = ROUND[from];
    if (to === 'bool') return (x) => round(x) !== 0;
    if (to === 'float64') return round;
    if (to === 'float32') return truncates ? truncateToFloat32 : ROUND.float32;
    if (isWide(to)) return to === 'int64' ? toInt64 : toUint64;
    const wrap = WRAP_NARROW[to as NarrowType];
    return to === 'uint32' ? (x) => wrap(Math.abs(x) < 2 ** 63 ? x : 0) : (x) => wrap(toInt32(x));
  }
  if (to === 'bool') return Boolean;
  if (to === 'float64') return Number;
  if (to === 'float32') return isWide(from) ? wideToFloat32 : (x) => Math.fround(Number(x));
  if (isWide(to)) return (x) => WRAP_WIDE[to](BigInt(x));
  const wrap = WRAP_NARROW[to as NarrowType];
  return isWide(from) ? (x) => wrap(Number(BigInt.asIntN(32, x))) : (x) => wrap(Number(x));
}
