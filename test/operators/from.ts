import test from 'ava';
import { Dataset, Tensor } from '../../src/index.ts';
import { circular, bytes, ints } from '../support/operator-functions.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('from', {
  'yields the items of an array': {
    build: () => Dataset.from(['a', 'b'], { name: 'words' }),
    named: 'words',
    yields: ['a', 'b'],
    spec: 'string',
    cardinality: 2,
  },
  'takes an empty array': { build: () => Dataset.from([]), yields: [], cardinality: 0 },
  'frees a dimension that varies': {
    build: () => Dataset.from([[1], [2, 3]]),
    yields: [[1], [2, 3]],
    spec: 'float64[?]',
    cardinality: 2,
  },
  'has no spec for mixed items': {
    build: () => Dataset.from([1, 'a', null, undefined]),
    yields: [1, 'a', null, undefined],
    cardinality: 4,
  },
  'has no spec for a field that varies': {
    build: () =>
      Dataset.from([
        { id: 1, tag: 'a' },
        { id: 2, tag: null },
      ]),
    yields: [
      { id: 1, tag: 'a' },
      { id: 2, tag: null },
    ],
    spec: '{ id: float64, tag: unknown }',
    cardinality: 2,
  },
  'slices a tensor': {
    build: () =>
      Dataset.from(
        ints([
          [1, 2],
          [3, 4],
        ]),
      ),
    yields: [ints([1, 2]), ints([3, 4])],
    spec: 'int32[2]',
    cardinality: 2,
  },
  'keeps a list of tensors a list': {
    build: () => Dataset.from([ints([1, 2, 3])]),
    yields: [ints([1, 2, 3])],
    spec: 'int32[3]',
    cardinality: 1,
  },
  'slices a record of columns': {
    build: () =>
      Dataset.from({
        id: BigInt64Array.of(1n, 2n),
        more: { raw: [bytes('a'), bytes('b')], flag: Tensor.from([true, false]) },
      }),
    yields: [
      { id: 1n, more: { raw: bytes('a'), flag: true } },
      { id: 2n, more: { raw: bytes('b'), flag: false } },
    ],
    spec: '{ id: int64, more: { raw: bytes, flag: bool } }',
    cardinality: 2,
  },
  'is not changed by a later push': {
    build() {
      const items = [1];
      const dataset = Dataset.from({ items });
      items.push(2);
      return dataset;
    },
    yields: [{ items: 1 }],
    spec: '{ items: float64 }',
    cardinality: 1,
  },
  'refuses unequal columns': {
    build: () => Dataset.from({ x: [1, 2], y: [1] }),
    throws: /"x" has 2 rows, but "y" has 1/,
  },
  'refuses a scalar column': {
    build: () => Dataset.from({ x: [1], y: 1 } as never),
    throws: /Cannot slice "y": 1 has no first dimension/,
  },
  'refuses a Set': {
    build: () => Dataset.from(new Set([1]) as never),
    throws: /It takes an array, a tensor, or a record of these/,
  },
});

test('from refuses a checkpoint of other data', (t) => {
  const restore = Dataset.from([1, 2]).iterator().save();
  t.throws(() => Dataset.from([1, 3]).iterator({ restore }), {
    code: 'ERR_CHECKPOINT_MISMATCH',
    message: /from #1 has other arguments, options or data/,
  });
});

test('from refuses a record that holds itself', (t) => {
  t.throws(() => Dataset.from(circular()), {
    code: 'ERR_INVALID_ARGUMENT',
    message: /holds itself/,
  });
});
