import test from 'ava';
import fc from 'fast-check';
import { Dataset, Tensor } from '../../src/index.ts';
import { bytes, floats, ints } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const row = (values: Tensor, segmentIds: number[], positions: number[]) => ({
  values,
  segmentIds: ints(segmentIds),
  positions: ints(positions),
});
const specOf = (values: string) =>
  `{ values: ${values}, segmentIds: int32[3], positions: int32[3] }`;
const documents = [[1, 2], [], [3, 4], [5]];

testOperator('pack', {
  'splits documents by default': {
    build: () => live(documents).pack({ length: 3, name: 'rows' }),
    named: 'rows',
    yields: [
      row(floats([1, 2, 3]), [1, 1, 2], [0, 1, 0]),
      row(floats([4, 5, 0]), [1, 2, 0], [0, 0, 0]),
    ],
    spec: specOf('unknown'),
  },
  'keeps them whole with firstFit': {
    build: () =>
      live(documents).pack({ length: 3, strategy: 'firstFit', padValue: -1, dtype: 'int32' }),
    yields: [
      row(ints([1, 2, 5]), [1, 1, 2], [0, 1, 0]),
      row(ints([3, 4, -1]), [1, 1, 0], [0, 1, 0]),
    ],
    spec: specOf('int32[3]'),
  },
  'spreads a long document over rows': {
    build: () => Dataset.of(Int32Array.of(1, 2, 3, 4)).pack({ length: 3 }),
    yields: [
      row(ints([1, 2, 3]), [1, 1, 1], [0, 1, 2]),
      row(ints([4, 0, 0]), [1, 0, 0], [0, 0, 0]),
    ],
    spec: specOf('int32[3]'),
  },
  'packs bytes as uint8': {
    build: () => Dataset.of(bytes('ab')).pack({ length: 3 }),
    yields: [row(Tensor.from([97, 98, 0], 'uint8'), [1, 1, 0], [0, 1, 0])],
    spec: specOf('uint8[3]'),
  },
  'packs words': {
    build: () => Dataset.of(['a']).pack({ length: 3 }),
    yields: [row(Tensor.from(['a', '', '']), [1, 0, 0], [0, 0, 0])],
    spec: specOf('string[3]'),
  },
  'takes empty input': {
    build: () => live([]).pack({ length: 3 }),
    yields: [],
    spec: specOf('unknown'),
  },
  'fails a document that cannot stay whole': {
    build: () => live([[1], [1, 2, 3, 4], [2, 3]]).pack({ length: 3, strategy: 'firstFit' }),
    yields: [],
    fails: { message: /element 1: A document of 4 entries cannot stay whole in a row of 3/ },
    thenYields: [row(floats([1, 2, 3]), [1, 2, 2], [0, 0, 1])],
    spec: specOf('unknown'),
  },
  'fails text that is not tokenized': {
    build: () => live(['abc']).pack({ length: 3 }),
    yields: [],
    fails: { message: /A document is a vector, but got 'abc'/ },
    spec: specOf('unknown'),
  },
  'refuses a missing length': {
    build: () => live([]).pack({} as never),
    throws: /length must be a whole number of 1 or more/,
  },
  'refuses an unknown strategy': {
    build: () => live([]).pack({ length: 3, strategy: 'best' as never }),
    throws: /strategy must be 'split' or 'firstFit'/,
  },
  'refuses padding that does not fit a known dtype': {
    build: () => Dataset.of(Uint16Array.of(1)).pack({ length: 3, padValue: -100 }),
    throws: /-100 in the padValue .* does not fit the dtype uint16/,
  },
});

for (const strategy of ['split', 'firstFit'] as const) {
  test(`pack loses no document with ${strategy}`, async (t) => {
    const lengths = fc.array(fc.nat(strategy === 'split' ? 20 : 8), { maxLength: 60, size: 'max' });
    const property = fc.asyncProperty(
      lengths,
      fc.integer({ min: 1, max: 4 }),
      async (sizes, openRows) => {
        let token = 0;
        const given = sizes.map((length) => Array.from({ length }, () => ++token));
        const rows = await Dataset.from(given).pack({ length: 8, strategy, openRows }).toArray();
        const segments = rows.flatMap(({ values, segmentIds }) =>
          [...new Set(segmentIds.data)]
            .filter((id) => id > 0)
            .map((id) => [...values.data].filter((_, i) => segmentIds.data[i] === id) as number[]),
        );
        const inOrder = segments.toSorted((a, b) => a[0] - b[0]);
        if (strategy === 'split') return segments.flat().join() === given.flat().join();
        return inOrder.join(' ') === given.filter(({ length }) => length > 0).join(' ');
      },
    );
    await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 50 }));
  });
}
