import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('take', {
  'bounds an endless input': {
    build: () => Dataset.counter().take(2, { name: 'head' }),
    named: 'head',
    yields: [0, 1],
    spec: 'float64',
    cardinality: 2,
  },
  'closes a live input': { build: () => live([1, 2, 3]).take(2), yields: [1, 2] },
  'ends with a short input': {
    build: () => Dataset.range(2).take(9),
    yields: [0, 1],
    spec: 'float64',
    cardinality: 2,
  },
  'takes all for Infinity': {
    build: () => Dataset.range(2).take(Infinity),
    yields: [0, 1],
    spec: 'float64',
    cardinality: 2,
  },
  'takes nothing': { build: () => live([1]).take(0), yields: [] },
  'stops short of a failure': {
    build: () => failingAtTwo(5).take(2),
    yields: [0, 1],
    cardinality: 2,
  },
  'counts a failure': {
    build: () => failingAtTwo(9).take(4),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
    cardinality: 4,
  },
  'refuses a count below -1': {
    build: () => Dataset.range(5).take(-2),
    throws: /^take #2: count must be a whole number of -1 or more, but got -2/,
  },
  'refuses a missing count': {
    build: () => Dataset.range(5).take(undefined as never),
    throws: /but got undefined/,
  },
});
