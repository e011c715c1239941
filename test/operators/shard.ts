import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('shard', {
  'deals by position': {
    build: () => Dataset.range(8).shard(3, 1, { name: 'mine' }),
    named: 'mine',
    yields: [1, 4, 7],
    spec: 'float64',
    cardinality: 3,
  },
  'reads a live input': { build: () => live([1, 2, 3, 4]).shard(2, 0), yields: [1, 3] },
  'may get nothing': {
    build: () => Dataset.range(2).shard(5, 4),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'steps over more than a chunk': {
    build: () => Dataset.counter().shard(3000, 2999),
    yields: [2999, 5999],
    spec: 'float64',
    cardinality: Infinity,
  },
  'leaves a failure to its own shard': {
    build: () => failingAtTwo(5).shard(2, 1),
    yields: [1, 3],
    cardinality: 2,
  },
  'passes its own failure on': {
    build: () => failingAtTwo(5).shard(2, 0),
    yields: [0],
    fails: TWO_FAILS,
    thenYields: [4],
    cardinality: 3,
  },
  'refuses an index out of range': {
    build: () => Dataset.range(1).shard(2, 2),
    throws: /index must be below count, which is 2, but got 2/,
  },
  'refuses an index as text': {
    build: () => Dataset.range(1).shard(2, '1' as never),
    throws: /index must be a whole number of 0 or more, but got '1'/,
  },
});
