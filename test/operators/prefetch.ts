import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('prefetch', {
  'changes nothing by default': {
    build: () => Dataset.range(3).prefetch(),
    yields: [0, 1, 2],
    spec: 'float64',
    cardinality: 3,
  },
  'closes a live input': {
    build: () => live([1, 2, 3, 4]).prefetch(1, { name: 'ahead' }),
    named: 'ahead',
    yields: [1, 2, 3, 4],
  },
  'takes a size of 0': {
    build: () => Dataset.counter().prefetch(0),
    yields: [0, 1],
    spec: 'float64',
    cardinality: Infinity,
  },
  'takes empty input': { build: () => live([]).prefetch(2), yields: [] },
  'keeps a failure in its place': {
    build: () => failingAtTwo(4).prefetch(9),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
    cardinality: 4,
  },
  'refuses a negative size': {
    build: () => Dataset.range(1).prefetch(-1),
    throws: /size must be a whole number of 0 or more/,
  },
});
