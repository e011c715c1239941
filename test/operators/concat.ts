import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('concat', {
  'reads one after the other': {
    build: () => live([1, 2]).concat(live(['a']), { name: 'both' }),
    named: 'both',
    yields: [1, 2, 'a'],
  },
  'frees a dimension that differs': {
    build: () => Dataset.of([1]).concat(Dataset.of([2, 3])),
    yields: [[1], [2, 3]],
    spec: 'float64[?]',
    cardinality: 2,
  },
  'passes over an empty input': {
    build: () => Dataset.range(0).concat(Dataset.counter()),
    yields: [0, 1],
    spec: 'float64',
    cardinality: Infinity,
  },
  'passes a failure on': {
    build: () => failingAtTwo(3).concat(Dataset.of(9)),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [9],
    cardinality: 4,
  },
  'names the field that differs': {
    build: () => Dataset.of({ id: 1 }).concat(Dataset.of({ id: 1n })),
    throws: /differ in "id": float64, then int64/,
  },
  'refuses an array': {
    build: () => Dataset.of(1).concat([2] as never),
    throws: /must be a Dataset, but got \[ 2 \]/,
  },
});
