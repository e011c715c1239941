import { Dataset } from '../../src/index.ts';
import { double, failingAtTwo, floats, ints, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const letters = () => Dataset.from(['a', 'b', 'c']);
const int32 = { dtype: 'int32' } as const;

testOperator('zip', {
  'ends with the shortest': {
    build: () =>
      Dataset.zip({ id: Dataset.counter(), letter: letters().take(2) }, { name: 'pairs' }),
    named: 'pairs',
    yields: [
      { id: 0, letter: 'a' },
      { id: 1, letter: 'b' },
    ],
    spec: '{ id: float64, letter: string }',
    cardinality: 2,
  },
  'makes tuples of a list': {
    build: () => Dataset.zip([live([1, 2]), letters()]),
    yields: [
      [1, 'a'],
      [2, 'b'],
    ],
    spec: '[unknown, string]',
  },
  'reads one dataset twice': {
    build() {
      const shared = Dataset.range(3).map(double);
      return Dataset.zip({ now: shared, next: shared.skip(1) });
    },
    yields: [
      { now: 0, next: 2 },
      { now: 2, next: 4 },
    ],
    spec: '{ now: unknown, next: unknown }',
    cardinality: 2,
  },
  'is empty if any input is': {
    build: () => Dataset.zip([live([1]), Dataset.range(0)]),
    yields: [],
    spec: '[unknown, float64]',
  },
  'spends an element of every input on a failure': {
    build: () => Dataset.zip([Dataset.counter(10), failingAtTwo(4)]),
    yields: [
      [10, 0],
      [11, 1],
    ],
    fails: TWO_FAILS,
    thenYields: [[13, 3]],
    spec: '[float64, unknown]',
    cardinality: 4,
  },
  'makes tuples of numbers that batch as vectors': {
    build: () => Dataset.zip([Dataset.range(2, int32), Dataset.counter(5, 1, int32)]).batch(2),
    op: 'batch',
    yields: [
      ints([
        [0, 5],
        [1, 6],
      ]),
    ],
    spec: 'int32[?, 2]',
    cardinality: 1,
  },
  'promises no tuple where a batch may be a tensor': {
    build: () => Dataset.zip([Dataset.range(1), Dataset.of(4).map(double)]).batch(1),
    op: 'batch',
    yields: [floats([[0, 8]])],
    cardinality: 1,
  },
  'refuses an empty record': {
    build: () => Dataset.zip({}),
    throws: /one or more datasets, but got {}/,
  },
  'refuses a tuple that was never filled in': {
    build: () => Dataset.zip(new Array<Dataset<number>>(2)),
    throws: /zip's "0" must be a Dataset/,
  },
  'refuses an array as a part': {
    build: () => Dataset.zip({ x: [1] as never }),
    throws: /zip's "x" must be a Dataset/,
  },
});
