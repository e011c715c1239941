import { Dataset } from '../../src/index.ts';
import { bytes, ints, isOdd, refuseTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const distinct = [
  { a: 1 },
  ['record', 'a', 1],
  { a: 1n },
  { a: '1' },
  ['\ud800'],
  ['\ud801'],
  new Date(5),
  ['Date', 5],
  new Error('a'),
  new Error('b'),
  Object(1),
  Object(2),
];

class Secret {
  readonly #value: number;

  constructor(value: number) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }
}

const secrets = [new Secret(1), new Secret(2)];

testOperator('unique', {
  'keeps first occurrences': {
    build: () =>
      live([1, '1', 1n, 1, NaN, NaN, null, undefined, null]).unique(undefined, { name: 'once' }),
    named: 'once',
    yields: [1, '1', 1n, NaN, null, undefined],
  },
  'compares records in any key order': {
    build: () =>
      Dataset.from([
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ]).unique(),
    yields: [{ a: 1, b: 2 }],
    spec: '{ a: float64, b: float64 }',
  },
  'compares bytes by content': {
    build: () => Dataset.from(['a', 'b', 'a'].map(bytes)).unique(),
    yields: [bytes('a'), bytes('b')],
    spec: 'bytes',
  },
  'compares tensors with their shapes': {
    build: () => Dataset.from([ints([1]), ints([[1]]), ints([1])]).unique(),
    yields: [ints([1]), ints([[1]])],
  },
  'tells apart values that look alike': {
    unstorable: /an instance of Error/,
    build: () => Dataset.from([...distinct, ...distinct]).unique(),
    yields: distinct,
  },
  'takes a key from a kernel': {
    build: () => Dataset.range(5).unique(isOdd),
    yields: [0, 1],
    spec: 'float64',
  },
  'takes a key from an async closure': {
    build: () => live(secrets).unique(async ({ value }) => [value]),
    yields: secrets,
  },
  'fails an object whose contents are hidden': {
    unstorable: /an instance of Secret/,
    build: () => Dataset.from<unknown[]>([1, { secret: secrets[0] }, 2]).unique(),
    yields: [1],
    fails: { message: /element 1: .*an instance of Secret/ },
    thenYields: [2],
  },
  'fails an element that is too deep to compare': {
    build: () =>
      Dataset.from([1, 100_000, 2])
        .map((depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0))
        .unique(),
    yields: [[0]],
    fails: { code: 'ERR_LIMIT', message: /over 2000 levels deep/ },
    thenYields: [[[0]]],
  },
  'starts afresh in each round': {
    build: () => Dataset.from([1, 1]).unique().repeat(2),
    op: 'repeat',
    yields: [1, 1],
    spec: 'float64',
  },
  'fails with its key': {
    build: () => Dataset.range(4).unique(refuseTwo),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
    spec: 'float64',
  },
  'refuses a field name as a key': {
    build: () => Dataset.range(1).unique('id' as never),
    throws: /must be a function, but got 'id'/,
  },
});
