import test from 'ava';
import { Dataset, inline, Tensor } from '../../src/index.ts';
import {
  circular,
  bytes,
  double,
  failingAtTwo,
  ints,
  plus,
  refuseTwo,
  refuseTwoInPool,
  same,
  toVector,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const mixed = [
  1n,
  'a',
  null,
  undefined,
  bytes('b'),
  [1, [true]],
  { at: new Date(5), tensor: ints([[1]]) },
];

testOperator('map', {
  'calls a closure': {
    build: () => Dataset.range(3).map((x) => x + 1, { name: 'next' }),
    named: 'next',
    yields: [1, 2, 3],
    cardinality: 3,
  },
  'keeps the order of overlapping calls': {
    build: () => live([1, 2, 3]).map(async (x) => -x, { concurrency: 3 }),
    yields: [-1, -2, -3],
  },
  'calls a kernel with its arguments': {
    build: () => live([1, 2]).map(plus.with(10)),
    yields: [11, 12],
  },
  'calls an inline function': {
    build: () => Dataset.range(2).map(inline((x: number) => `n${x}`)),
    yields: ['n0', 'n1'],
    cardinality: 2,
  },
  'carries any element through a kernel': {
    build: () => Dataset.from(mixed).map(same),
    yields: mixed,
    cardinality: mixed.length,
  },
  'gives bytes as a Buffer on every thread': {
    build: () => Dataset.of(Uint8Array.of(97)).map(same),
    yields: [bytes('a')],
    cardinality: 1,
  },
  'declares a spec': {
    build: () => Dataset.of(1).map(toVector, { spec: { dtype: 'int16', shape: [2] } }),
    yields: [Tensor.from([1, -1], 'int16')],
    spec: 'int16[2]',
    cardinality: 1,
  },
  'tells the index and the round': {
    build: () =>
      Dataset.range(7, 9)
        .map((_, { index, epoch }) => `${epoch}:${index}`)
        .repeat(2),
    op: 'repeat',
    yields: ['0:0', '0:1', '1:0', '1:1'],
    cardinality: 4,
  },
  'takes empty input': { build: () => Dataset.range(0).map(double), yields: [], cardinality: 0 },
  'fails one element in a closure': {
    build: () => failingAtTwo(4),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
    cardinality: 4,
  },
  'fails one element in a kernel': {
    build: () => Dataset.range(4).map(refuseTwoInPool).map(double),
    yields: [0, 2],
    fails: TWO_FAILS,
    thenYields: [6],
    cardinality: 4,
  },
  'tries again': {
    build() {
      const tried = new Set<number>();
      const secondTime = (x: number) => (tried.has(x) ? x : (tried.add(x), refuseTwo(2)));
      return Dataset.range(2).map(secondTime, { retries: 1 });
    },
    yields: [0, 1],
    cardinality: 2,
  },
  'refuses a missing function': {
    build: () => Dataset.range(1).map(undefined as never),
    throws: /^map #2: The first argument must be a function/,
  },
  'refuses a concurrency of 0': {
    build: () => Dataset.range(1).map(double, { concurrency: 0 }),
    throws: /concurrency must be a whole number of 1 or more/,
  },
  'refuses a timeout of 0': {
    build: () => Dataset.range(1).map(double, { timeoutMs: 0 }),
    throws: /timeoutMs must be a number above 0/,
  },
  'refuses a spec without a shape': {
    build: () => Dataset.range(1).map(double, { spec: { x: { dtype: 'int8' } } as never }),
    throws: /but "x" is { dtype: 'int8' }/,
  },
});

test('map refuses a spec that holds itself', (t) => {
  t.throws(() => Dataset.range(1).map((x) => x, { spec: circular() }), {
    code: 'ERR_INVALID_ARGUMENT',
    message: /^map #2: spec holds itself/,
  });
});
