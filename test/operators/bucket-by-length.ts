import { Dataset, Tensor } from '../../src/index.ts';
import { floats, ints, lengthOf } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const buckets = { boundaries: [2], batchSizes: [2, 2] };
const lists = [[1], [2, 3], [4, 5, 6], [7], [8]];

testOperator('bucketByLength', {
  'puts a boundary in the upper bucket': {
    build: () => Dataset.from(lists).bucketByLength({ ...buckets, name: 'buckets' }),
    named: 'buckets',
    yields: [
      floats([
        [2, 3, 0],
        [4, 5, 6],
      ]),
      floats([[1], [7]]),
      floats([[8]]),
    ],
    spec: 'float64[?, ?]',
  },
  'takes a length from a kernel': {
    build: () =>
      live(lists).bucketByLength({
        ...buckets,
        length: lengthOf,
        padValue: -1,
        dtypes: 'int32',
        dropRemainder: true,
      }),
    yields: [
      ints([
        [2, 3, -1],
        [4, 5, 6],
      ]),
      ints([[1], [7]]),
    ],
  },
  'pads records': {
    build: () =>
      live([{ words: ['a'] }, { words: [] }]).bucketByLength({
        ...buckets,
        length: ({ words }) => words.length,
      }),
    yields: [{ words: Tensor.from([['a'], ['']]) }],
  },
  'measures tensors and typed arrays': {
    build: () =>
      live([ints([1, 2]), Int32Array.of(3)]).bucketByLength({ boundaries: [], batchSizes: [2] }),
    yields: [
      ints([
        [1, 2],
        [3, 0],
      ]),
    ],
  },
  'takes empty input': { build: () => live([]).bucketByLength(buckets), yields: [] },
  'fails an element without a length': {
    build: () => live([[1], { x: 1 }, [2]]).bucketByLength(buckets),
    yields: [],
    fails: { message: /element 1: { x: 1 } has no length/ },
    thenYields: [floats([[1], [2]])],
  },
  'fails a length that is no number': {
    build: () => live([[1]]).bucketByLength({ ...buckets, length: () => NaN }),
    yields: [],
    fails: { message: /A length is a number of 0 or more, but got NaN/ },
  },
  'refuses unsorted boundaries': {
    build: () => live([]).bucketByLength({ boundaries: [3, 2], batchSizes: [1, 1, 1] }),
    throws: /boundaries must be ascending numbers/,
  },
  'refuses boundaries that were never filled in': {
    build: () => live([]).bucketByLength({ boundaries: new Array<number>(1), batchSizes: [1, 1] }),
    throws: /boundaries must be ascending numbers/,
  },
  'refuses sizes that were never filled in': {
    build: () => live([]).bucketByLength({ boundaries: [3], batchSizes: new Array<number>(2) }),
    throws: /A batch size must be a whole number/,
  },
  'refuses too few sizes': {
    build: () => live([]).bucketByLength({ boundaries: [3], batchSizes: [1] }),
    throws: /batchSizes needs 2 sizes/,
  },
});
