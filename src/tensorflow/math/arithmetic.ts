import { invalidArgument } from '../../errors.ts';
import type { TensorType } from '../program/routine.ts';
import type { EntryFunction } from './broadcast.ts';
import { isFloat, isWide, ROUND, WRAP_NARROW, WRAP_WIDE } from './numbers.ts';

type Table<T, Result = T> = Readonly<Record<string, (x: T, y: T) => Result>>;
type Ordered = number | bigint;

const COMPARISONS: Table<Ordered, boolean> = {
  Equal: (x, y) => x === y,
  NotEqual: (x, y) => x !== y,
  Less: (x, y) => x < y,
  LessEqual: (x, y) => x <= y,
  Greater: (x, y) => x > y,
  GreaterEqual: (x, y) => x >= y,
};

const EXTREMES: Table<Ordered> = {
  Maximum: (x, y) => (x < y || Number.isNaN(y) ? y : x),
  Minimum: (x, y) => (y < x || Number.isNaN(y) ? y : x),
};

const LOGIC: Table<boolean> = {
  LogicalAnd: (x, y) => x && y,
  LogicalOr: (x, y) => x || y,
  LogicalNot: (x) => !x,
};

const STRINGS: Table<Uint8Array, boolean> = {
  Equal: (x, y) => Buffer.compare(x, y) === 0,
  NotEqual: (x, y) => Buffer.compare(x, y) !== 0,
};

function divisor<T extends Ordered>(y: T): T {
  if (y === 0 || y === 0n) throw invalidArgument('integer division by zero.');
  return y;
}

function floorMod(x: number, y: number): number {
  const rest = x % y;
  return rest !== 0 && rest < 0 !== y < 0 ? rest + y : rest;
}

function wideFloorMod(x: bigint, y: bigint): bigint {
  const rest = x % divisor(y);
  return rest !== 0n && rest < 0n !== y < 0n ? rest + y : rest;
}

const floats = (round: (x: number) => number): Table<number> => ({
  AddV2: (x, y) => round(round(x) + round(y)),
  Sub: (x, y) => round(round(x) - round(y)),
  Mul: (x, y) => round(round(x) * round(y)),
  RealDiv: (x, y) => round(round(x) / round(y)),
  FloorDiv: (x, y) => Math.floor(round(round(x) / round(y))),
  // The remainder itself is computed in software, so it may be subnormal.
  FloorMod: (x, y) => (round(x % y) === 0 ? x % y : round(floorMod(x, y))),
  Square: (x) => round(x * x),
  Neg: (x) => -x,
  Abs: (x) => Math.abs(x),
});

const narrowIntegers = (wrap: (x: number) => number): Table<number> => ({
  AddV2: (x, y) => wrap(x + y),
  Sub: (x, y) => wrap(x - y),
  Mul: (x, y) => wrap(Math.imul(x, y)),
  FloorDiv: (x, y) => wrap(Math.floor(x / divisor(y))),
  FloorMod: (x, y) => wrap(floorMod(x, divisor(y))),
  Square: (x) => wrap(Math.imul(x, x)),
  Neg: (x) => wrap(-x),
  Abs: (x) => wrap(Math.abs(x)),
});

const wideIntegers = (wrap: (x: bigint) => bigint): Table<bigint> => ({
  AddV2: (x, y) => wrap(x + y),
  Sub: (x, y) => wrap(x - y),
  Mul: (x, y) => wrap(x * y),
  FloorDiv: (x, y) => wrap((x - wideFloorMod(x, y)) / y),
  FloorMod: wideFloorMod,
  Square: (x) => wrap(x * x),
  Neg: (x) => wrap(-x),
  Abs: (x) => wrap(x < 0n ? -x : x),
});

/** What an op does to entries of a type that its signature allows. */
export function arithmetic(op: string, type: TensorType): EntryFunction {
  if (type === 'bytes') return STRINGS[op];
  if (type === 'bool') return LOGIC[op] ?? COMPARISONS[op];
  const ordering = (COMPARISONS[op] ?? EXTREMES[op]) as Table<Ordered, unknown>[string] | undefined;
  if (isFloat(type)) {
    const round = ROUND[type];
    return ordering ? (x, y) => ordering(round(x), round(y)) : floats(round)[op];
  }
  if (ordering) return ordering;
  return isWide(type) ? wideIntegers(WRAP_WIDE[type])[op] : narrowIntegers(WRAP_NARROW[type])[op];
}
