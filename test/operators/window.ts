import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { failingAtTwo, floats, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('window', {
  'shifts by its size': {
    build: () => Dataset.range(3).window(2, { name: 'pairs' }),
    named: 'pairs',
    yields: [[0, 1], [2]],
    spec: 'float64[?]',
    cardinality: 2,
  },
  slides: {
    build: () => live([1, 'a', null]).window(2, { shift: 1 }),
    yields: [[1, 'a'], ['a', null], [null]],
  },
  strides: {
    build: () => Dataset.range(6).window(2, { shift: 1, stride: 3, dropRemainder: true }),
    yields: [
      [0, 3],
      [1, 4],
      [2, 5],
    ],
    spec: 'float64[?]',
    cardinality: 3,
  },
  'leaves gaps': {
    build: () => Dataset.counter().window(2, { shift: 2000 }),
    yields: [
      [0, 1],
      [2000, 2001],
    ],
    spec: 'float64[?]',
    cardinality: Infinity,
  },
  nests: {
    build: () => Dataset.range(3).window(2).window(2),
    yields: [[[0, 1], [2]]],
    spec: 'float64[?, ?]',
    cardinality: 1,
  },
  'promises no tensor for a list of tensors': {
    build: () => Dataset.range(2).batch(1).window(2),
    yields: [[floats([0]), floats([1])]],
    cardinality: 1,
  },
  'takes empty input': {
    build: () => Dataset.range(0).window(2),
    yields: [],
    spec: 'float64[?]',
    cardinality: 0,
  },
  'stays full past a failure': {
    build: () => failingAtTwo(5).window(2, { shift: 1, dropRemainder: true }),
    yields: [[0, 1]],
    fails: TWO_FAILS,
    thenYields: [
      [1, 3],
      [3, 4],
    ],
    cardinality: 4,
  },
  'refuses a shift of 0': {
    build: () => Dataset.range(1).window(2, { shift: 0 }),
    throws: /shift must be a whole number of 1 or more/,
  },
  'refuses a stride of 0': {
    build: () => Dataset.range(1).window(2, { stride: 0 }),
    throws: /stride must be a whole number of 1 or more/,
  },
});

test('window slides a wide span over a long input', async (t) => {
  const windows = await Dataset.range(5000).window(2, { shift: 3, stride: 2000 }).toArray();
  const starts = await Dataset.range(0, 5000, 3).toArray();
  t.is(
    windows.join(' '),
    starts.map((start) => (start < 3000 ? [start, start + 2000] : [start])).join(' '),
  );
});
