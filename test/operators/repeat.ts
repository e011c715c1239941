import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('repeat', {
  'reads a live input anew': {
    build: () => live([1, 2]).repeat(2, { name: 'epochs' }),
    named: 'epochs',
    yields: [1, 2, 1, 2],
  },
  'has no end by default': {
    build: () => Dataset.range(2).repeat(),
    yields: [0, 1, 0, 1, 0],
    spec: 'float64',
    cardinality: Infinity,
  },
  'ends on empty input': {
    build: () => Dataset.range(0).repeat(),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'may read nothing': {
    build: () => Dataset.counter().repeat(0),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  nests: {
    build: () => Dataset.of('a').repeat(2).repeat(2),
    yields: ['a', 'a', 'a', 'a'],
    spec: 'string',
    cardinality: 4,
  },
  'fails in every round': {
    build: () => failingAtTwo(4).repeat(2),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3, 0, 1, 3],
    cardinality: 8,
  },
  'refuses a fraction': {
    build: () => Dataset.range(1).repeat(1.5),
    throws: /count must be a whole number/,
  },
});
