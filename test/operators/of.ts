import { Dataset } from '../../src/index.ts';
import { bytes, ints } from '../support/operator-functions.ts';
import { testOperator } from '../support/operator-table.ts';

const example = { image: ints([[1, 2]]), tags: ['a', 'b'], pair: [1n, true], raw: bytes('x') };

testOperator('of', {
  'yields a list whole': {
    build: () => Dataset.of([1, 2], { name: 'one' }),
    named: 'one',
    yields: [[1, 2]],
    spec: 'float64[2]',
    cardinality: 1,
  },
  'describes every field': {
    build: () => Dataset.of(example),
    yields: [example],
    spec: '{ image: int32[1, 2], tags: string[2], pair: [int64, bool], raw: bytes }',
    cardinality: 1,
  },
  'yields undefined': { build: () => Dataset.of(undefined), yields: [undefined], cardinality: 1 },
  'yields a Map': {
    build: () => Dataset.of(new Map([[1, 2]])),
    yields: [new Map([[1, 2]])],
    cardinality: 1,
  },
});
