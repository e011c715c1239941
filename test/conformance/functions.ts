import { Dataset, kernel, Tensor } from '../../src/index.ts';

const mod = (x: number, m: number) => ((x % m) + m) % m;
const entriesOf = (vector: number[] | Tensor) =>
  vector instanceof Tensor ? (vector.toArray() as number[]) : vector;

export const closures: Record<string, (element: never) => unknown> = {
  square: (x: number) => x * x,
  addOne: (x: number) => x + 1,
  mod3: (x: number) => mod(x, 3),
  failOnMultipleOf5(x: number) {
    if (x % 5 === 0) throw new RangeError('multiple of 5');
    return x;
  },
  fillVector: (x: number) => Array.from({ length: mod(x, 5) }, () => x),
  toLabel: (x: number) => `n${x}`,
  toPair: (x: number) => ({ 0: x, 1: x + 1 }),
  toRecord: (x: number) => ({ id: x, twice: 2 * x }),
  sumPair: (pair: Record<0 | 1, number>) => pair[0] + pair[1],
  sumVector: (vector: number[] | Tensor) => entriesOf(vector).reduce((a, b) => a + b, 0),
  isEven: (x: number) => x % 2 === 0,
  lessThan10: (x: number) => x < 10,
  rangeUpTo: (x: number) => Dataset.range(0, x, 1),
  repeatThreeTimes: (x: number) => Dataset.of(x).repeat(3),
  shuffledRange: (x: number) => Dataset.range(x, x + 3 + mod(x, 4), 1).shuffle(4, { seed: 7 }),
  slicesOf: (vector: number[] | Tensor) => Dataset.from(vector),
};

export const kernels = Object.fromEntries(
  Object.entries(closures).map(([name, fn]) => [name, kernel(import.meta.url, fn)]),
);
