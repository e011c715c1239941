import { Dataset, Tensor } from '../../src/index.ts';
import {
  failingAtTwo,
  floats,
  ints,
  isOdd,
  toVector,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const plain = { collate: false } as const;

testOperator('groupByWindow', {
  'yields full groups first': {
    build: () => Dataset.range(5).groupByWindow(isOdd, 2, { name: 'parity', dtypes: 'int32' }),
    named: 'parity',
    yields: [ints([0, 2]), ints([1, 3]), ints([4])],
    spec: 'int32[?]',
  },
  'orders the rest by number, then by text': {
    build: () => live(['b', 10, 'a', 9n]).groupByWindow((x) => x, 2, plain),
    yields: [[9n], [10], ['a'], ['b']],
  },
  'drops the rest if asked': {
    build: () => Dataset.range(3).groupByWindow(isOdd, 2, { dropRemainder: true }),
    yields: [floats([0, 2])],
    spec: 'float64[2]',
  },
  'holds records with tensors': {
    build: () =>
      live([1, 2, 3])
        .map(toVector)
        .enumerate()
        .groupByWindow(async ({ index }) => index % 2, 2),
    yields: [
      {
        index: floats([0, 2]),
        value: Tensor.from(
          [
            [1, -1],
            [3, -3],
          ],
          'int16',
        ),
      },
      { index: floats([1]), value: Tensor.from([[2, -2]], 'int16') },
    ],
    spec: '{ index: float64[?], value: unknown }',
  },
  'takes empty input': { build: () => live<number>([]).groupByWindow(isOdd, 2), yields: [] },
  'stays full past a failure': {
    build: () => failingAtTwo(5).groupByWindow(isOdd, 2, plain),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [
      [1, 3],
      [0, 4],
    ],
  },
  'fails an element without a key': {
    build: () => live([1, undefined, 1]).groupByWindow((x) => x!, 2, plain),
    yields: [],
    fails: { message: /element 1: A key is .* but got undefined/ },
    thenYields: [[1, 1]],
  },
  'refuses a missing size': {
    build: () => Dataset.range(1).groupByWindow(isOdd, undefined as never),
    throws: /size must be a whole number/,
  },
});
