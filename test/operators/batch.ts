import { Dataset, Tensor } from '../../src/index.ts';
import {
  bytes,
  double,
  failingAtTwo,
  floats,
  ints,
  refuseTwoInPool,
  toVector,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const rows = [
  { id: 1, text: 'a', raw: bytes('x'), pair: [1n, true] },
  { id: 2, text: 'b', raw: bytes('y'), pair: [2n, false] },
];

testOperator('batch', {
  'keeps a short last batch': {
    build: () => Dataset.range(3).batch(2, { name: 'pairs' }),
    named: 'pairs',
    yields: [floats([0, 1]), floats([2])],
    spec: 'float64[?]',
    cardinality: 2,
  },
  'drops it if asked': {
    build: () => Dataset.range(3).batch(2, { dropRemainder: true }),
    yields: [floats([0, 1])],
    spec: 'float64[2]',
    cardinality: 1,
  },
  'goes field by field': {
    build: () => Dataset.from(rows).batch(2, { dtypes: { id: 'int32' } }),
    yields: [
      {
        id: ints([1, 2]),
        text: Tensor.from(['a', 'b']),
        raw: Tensor.from([bytes('x'), bytes('y')]),
        pair: [Tensor.from([1n, 2n]), Tensor.from([true, false])],
      },
    ],
    spec: '{ id: int32[?], text: string[?], raw: bytes[?], pair: [int64[?], bool[?]] }',
    cardinality: 1,
  },
  'stacks the tensors of a kernel': {
    build: () => live([1, 2, 3]).map(toVector).batch(2),
    yields: [
      Tensor.from(
        [
          [1, -1],
          [2, -2],
        ],
        'int16',
      ),
      Tensor.from([[3, -3]], 'int16'),
    ],
  },
  'takes its dtype from a declared spec': {
    build: () =>
      Dataset.range(2)
        .map(double, { spec: { dtype: 'int32', shape: [] } })
        .batch(2),
    yields: [ints([0, 2])],
    spec: 'int32[?]',
    cardinality: 1,
  },
  'stacks batches': {
    build: () => Dataset.range(4).batch(2).batch(2),
    yields: [
      floats([
        [0, 1],
        [2, 3],
      ]),
    ],
    spec: 'float64[?, ?]',
    cardinality: 1,
  },
  'yields lists without collation': {
    build: () => live([null, 'a', 1]).batch(2, { collate: false }),
    yields: [[null, 'a'], [1]],
  },
  'takes empty input': {
    build: () => Dataset.range(0).batch(2),
    yields: [],
    spec: 'float64[?]',
    cardinality: 0,
  },
  'stays full past a failure': {
    build: () => failingAtTwo(7).batch(3),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [floats([0, 1, 3]), floats([4, 5, 6])],
    cardinality: 3,
  },
  'stays full past a failure in a kernel': {
    build: () => Dataset.range(6).map(refuseTwoInPool).batch(2),
    yields: [floats([0, 1])],
    fails: TWO_FAILS,
    thenYields: [floats([3, 4]), floats([5])],
    cardinality: 3,
  },
  'spends a batch of unequal shapes': {
    build: () => live([[1], [2, 3], [4], [5]]).batch(2),
    yields: [],
    fails: { message: /^batch #2 .*has shape \[2\], but the batch began with \[1\]/ },
    thenYields: [floats([[4], [5]])],
  },
  'is not changed by a later change of its options': {
    build() {
      const dtypes: { id: 'int32' | 'int8' } = { id: 'int32' };
      const dataset = Dataset.of({ id: 1 }).batch(1, { dtypes });
      dtypes.id = 'int8';
      return dataset;
    },
    yields: [{ id: ints([1]) }],
    spec: '{ id: int32[?] }',
    cardinality: 1,
  },
  'refuses a size of 0': {
    build: () => Dataset.range(1).batch(0),
    throws: /size must be a whole number of 1 or more, but got 0/,
  },
  'refuses an unknown dtype': {
    build: () => Dataset.range(1).batch(1, { dtypes: 'float' as never }),
    throws: /'float' is not a dtype/,
  },
  'refuses dtypes without collation': {
    build: () => Dataset.range(1).batch(1, { dtypes: 'int8', collate: false }),
    throws: /dtypes has no effect/,
  },
});
