import { Dataset, Tensor } from '../../src/index.ts';
import {
  circular,
  copies,
  failingAtTwo,
  floats,
  ints,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const ragged = () => Dataset.from([[1], [2, 3], [4, 5, 6]]);
const records = () =>
  Dataset.from([
    { ids: [1], words: ['a', 'b'], label: 0 },
    { ids: [2, 3], words: ['c'], label: 1 },
  ]);

testOperator('paddedBatch', {
  'pads each batch to its longest': {
    build: () => ragged().paddedBatch(2, { name: 'padded' }),
    named: 'padded',
    yields: [
      floats([
        [1, 0],
        [2, 3],
      ]),
      floats([[4, 5, 6]]),
    ],
    spec: 'float64[?, ?]',
    cardinality: 2,
  },
  'pads to a length': {
    build: () =>
      ragged().paddedBatch(2, { padTo: 3, padValue: -1, dropRemainder: true, dtypes: 'int32' }),
    yields: [
      ints([
        [1, -1, -1],
        [2, 3, -1],
      ]),
    ],
    spec: 'int32[2, 3]',
    cardinality: 1,
  },
  'pads by field': {
    build: () => records().paddedBatch(2, { padValue: { words: '_' }, padTo: { ids: 3 } }),
    yields: [
      {
        ids: floats([
          [1, 0, 0],
          [2, 3, 0],
        ]),
        words: Tensor.from([
          ['a', 'b'],
          ['c', '_'],
        ]),
        label: floats([0, 1]),
      },
    ],
    spec: '{ ids: float64[?, 3], words: string[?, ?], label: float64[?] }',
    cardinality: 1,
  },
  'pads the lists of a kernel, empty ones too': {
    build: () => live([0, 2, 0]).map(copies).paddedBatch(2),
    yields: [
      floats([
        [0, 0],
        [2, 2],
      ]),
      floats([[]]),
    ],
  },
  'stays full past a failure': {
    build: () => failingAtTwo(4).skip(1).map(copies).paddedBatch(2),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [
      floats([
        [1, 0, 0],
        [3, 3, 3],
      ]),
    ],
    cardinality: 2,
  },
  'fails an element longer than padTo': {
    build: () => ragged().paddedBatch(2, { padTo: 2 }),
    yields: [
      floats([
        [1, 0],
        [2, 3],
      ]),
    ],
    fails: { message: /3 entries in dimension 0, but padTo is 2/ },
    spec: 'float64[?, 2]',
    cardinality: 2,
  },
  'refuses a negative padTo': {
    build: () => ragged().paddedBatch(2, { padTo: -1 }),
    throws: /padTo takes whole numbers or null, but got -1/,
  },
  'refuses a padValue that holds itself': {
    build: () => ragged().paddedBatch(2, { padValue: circular() }),
    throws: /padValue holds itself/,
  },
  'refuses null as padding': {
    build: () => ragged().paddedBatch(2, { padValue: null as never }),
    throws: /padValue is a scalar/,
  },
});
