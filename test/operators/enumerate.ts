import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('enumerate', {
  'counts from 0': {
    build: () => live(['a', 'b']).enumerate(),
    yields: [
      { index: 0, value: 'a' },
      { index: 1, value: 'b' },
    ],
    spec: '{ index: float64, value: unknown }',
  },
  'counts from a start': {
    build: () => Dataset.of(1n).enumerate(-5, { name: 'rows' }),
    named: 'rows',
    yields: [{ index: -5, value: 1n }],
    spec: '{ index: float64, value: int64 }',
    cardinality: 1,
  },
  'takes empty input': {
    build: () => Dataset.from([]).enumerate(),
    yields: [],
    spec: '{ index: float64, value: unknown }',
    cardinality: 0,
  },
  'numbers what follows a skip': {
    build: () => Dataset.range(5, 8).enumerate().skip(2),
    op: 'skip',
    yields: [{ index: 2, value: 7 }],
    spec: '{ index: float64, value: float64 }',
    cardinality: 1,
  },
  'gives a failure a number': {
    build: () => failingAtTwo(4).skip(2).enumerate(),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [{ index: 1, value: 3 }],
    spec: '{ index: float64, value: unknown }',
    cardinality: 2,
  },
  'refuses a fraction': {
    build: () => Dataset.of(1).enumerate(0.5),
    throws: /start must be a whole number/,
  },
});
