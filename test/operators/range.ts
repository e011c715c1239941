import { Dataset } from '../../src/index.ts';
import { ints } from '../support/operator-functions.ts';
import { testOperator } from '../support/operator-table.ts';

const LARGEST = Number.MAX_SAFE_INTEGER;
const int64 = { dtype: 'int64' } as const;

testOperator('range', {
  'starts at 0': {
    build: () => Dataset.range(3, { name: 'ids' }),
    named: 'ids',
    yields: [0, 1, 2],
    spec: 'float64',
    cardinality: 3,
  },
  'counts down': {
    build: () => Dataset.range(5, -2, -3),
    yields: [5, 2, -1],
    spec: 'float64',
    cardinality: 3,
  },
  'is empty when the step leads away': {
    build: () => Dataset.range(5, 0),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'yields bigints in int64': {
    build: () => Dataset.range(2, int64),
    yields: [0n, 1n],
    spec: 'int64',
    cardinality: 2,
  },
  'is exact at the top of int64': {
    build: () => Dataset.range(2n ** 63n - 4n, 2n ** 63n - 1n, 2n, int64),
    yields: [2n ** 63n - 4n, 2n ** 63n - 2n],
    spec: 'int64',
    cardinality: 2,
  },
  'is exact over a span beyond 2^53': {
    build: () => Dataset.range(-LARGEST, LARGEST, 2 ** 52 + 1),
    yields: [-LARGEST, 2 - 2 ** 52, 3, 2 ** 52 + 4],
    spec: 'float64',
    cardinality: 4,
  },
  'gives its dtype to a batch': {
    build: () => Dataset.range(2, { dtype: 'int32' }).batch(2),
    op: 'batch',
    yields: [ints([0, 1])],
    spec: 'int32[?]',
    cardinality: 1,
  },
  'refuses a step of 0': {
    build: () => Dataset.range(0, 5, 0),
    throws: /^range #1: step must not be 0/,
  },
  'refuses a fraction': {
    build: () => Dataset.range(2.5),
    throws: /stop must be a whole number, but got 2.5/,
  },
  'refuses a bigint without int64': {
    build: () => Dataset.range(3n),
    throws: /Pass { dtype: 'int64' }/,
  },
  'refuses a bound beyond int64': {
    build: () => Dataset.range(2n ** 63n, int64),
    throws: /stop must fit int64/,
  },
  'refuses another dtype': {
    build: () => Dataset.range(3, { dtype: 'bool' as never }),
    throws: /dtype must be .* but got 'bool'/,
  },
  'refuses a misspelt option': {
    build: () => Dataset.range(3, { type: 'int32' } as never),
    throws: /no option "type". The options are dtype, name/,
  },
});

testOperator('counter', {
  'counts from 0': {
    build: () => Dataset.counter(),
    yields: [0, 1, 2],
    spec: 'float64',
    cardinality: Infinity,
  },
  'takes a start, a step and a dtype': {
    build: () => Dataset.counter(2n ** 60n, -2, int64),
    yields: [2n ** 60n, 2n ** 60n - 2n],
    spec: 'int64',
    cardinality: Infinity,
  },
  'refuses a fraction': {
    build: () => Dataset.counter(0, 0.5),
    throws: /step must be a whole number/,
  },
});
