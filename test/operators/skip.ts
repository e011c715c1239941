import { Dataset } from '../../src/index.ts';
import { double, failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('skip', {
  'passes over the first': {
    build: () => live([1, 2, 3]).skip(1, { name: 'tail' }),
    named: 'tail',
    yields: [2, 3],
  },
  'seeks far into an endless input': {
    build: () =>
      Dataset.counter()
        .map(double)
        .skip(2 ** 40),
    yields: [2 ** 41, 2 ** 41 + 2],
    cardinality: Infinity,
  },
  'passes the end': {
    build: () => Dataset.range(2).skip(9),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'skips all of an endless input for -1': {
    build: () => Dataset.counter().skip(-1),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'counts a failure, and drops it': {
    build: () => failingAtTwo(5).skip(3),
    yields: [3, 4],
    cardinality: 2,
  },
  'passes a later failure on': {
    build: () => failingAtTwo(4).skip(1),
    yields: [1],
    fails: TWO_FAILS,
    thenYields: [3],
    cardinality: 3,
  },
  'refuses a fraction': {
    build: () => Dataset.range(5).skip(0.8 * 3),
    throws: /count must be a whole number/,
  },
});
