import test from 'ava';
import { Dataset } from '../../src/index.ts';
import {
  circular,
  bytes,
  copies,
  failingAtTwo,
  ints,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const boxes = [{ corner: [1, 2, 3] }, { corner: [4, 5, 6] }];
const tuples = [
  [1n, 'a'],
  [2n, 'b'],
];

testOperator('unbatch', {
  'gives scalars as plain values': {
    build: () => Dataset.range(3, { dtype: 'int64' }).batch(2).unbatch({ name: 'rows' }),
    named: 'rows',
    yields: [0n, 1n, 2n],
    spec: 'int64',
  },
  'gives higher ranks as tensors': {
    build: () =>
      Dataset.of(
        ints([
          [1, 2],
          [3, 4],
        ]),
      ).unbatch(),
    yields: [ints([1, 2]), ints([3, 4])],
    spec: 'int32[2]',
    cardinality: 2,
  },
  'undoes a batch of records': {
    build: () =>
      Dataset.of({ raw: bytes('a'), flag: true })
        .batch(1)
        .unbatch(),
    yields: [{ raw: bytes('a'), flag: true }],
    spec: '{ raw: bytes, flag: bool }',
  },
  'undoes a batch of tuples': {
    build: () => Dataset.from(tuples).batch(2, { dropRemainder: true }).prefetch().unbatch(),
    yields: tuples,
    spec: '[int64, string]',
    cardinality: 2,
  },
  'undoes a list of tensors': {
    build: () =>
      live([ints([1]), ints([2])])
        .batch(2, { collate: false })
        .unbatch(),
    yields: [ints([1]), ints([2])],
  },
  'slices a list of records': { build: () => Dataset.of(boxes).unbatch(), yields: boxes },
  'slices a list of records in a field': {
    build: () => Dataset.of({ id: [7], user: [{ age: 3 }] }).unbatch(),
    yields: [{ id: 7, user: { age: 3 } }],
    spec: '{ id: float64, user: unknown }',
    cardinality: 1,
  },
  'slices a mixed list': {
    build: () => Dataset.of(['a', [1, 2, 3]]).unbatch(),
    yields: ['a', [1, 2, 3]],
  },
  'passes over empty batches': {
    build: () => live([[], [1, 2], [], [3]]).unbatch(),
    yields: [1, 2, 3],
  },
  'fails a scalar': {
    build: () => live([[1], 2, [3]]).unbatch(),
    yields: [1],
    fails: { message: /element 1: Cannot slice the value: 2/ },
    thenYields: [3],
  },
  'passes a failure on': {
    build: () => failingAtTwo(4).map(copies).unbatch(),
    yields: [1],
    fails: TWO_FAILS,
    thenYields: [3, 3, 3],
  },
  'refuses known scalars': {
    build: () => Dataset.range(3).unbatch(),
    throws: /Cannot slice scalars, and the elements are float64/,
  },
});

test('unbatch fails a record that holds itself, but slices a list of such', async (t) => {
  const record: unknown = circular();
  await t.throwsAsync(Dataset.of(record).unbatch().toArray(), { message: /holds itself/ });
  t.deepEqual(await Dataset.of([record]).unbatch().toArray(), [record]);
});
