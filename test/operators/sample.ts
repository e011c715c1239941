import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const seed = [42, 7] as const;
const tenth = () => Dataset.range(20).sample(0.1, { seed });

testOperator('sample', {
  'keeps what tf.data keeps': { build: tenth, yields: [9, 11, 19], spec: 'float64' },
  'keeps all at rate 1': {
    build: () => Dataset.range(3).sample(1, { seed, name: 'all' }),
    named: 'all',
    yields: [0, 1, 2],
    spec: 'float64',
  },
  'keeps nothing at rate 0': {
    build: () => Dataset.range(3).sample(0, { seed }),
    yields: [],
    spec: 'float64',
  },
  'keeps the dtype': {
    build: () => Dataset.range(20, { dtype: 'int64' }).sample(0.1, { seed }),
    yields: [9n, 11n, 19n],
    spec: 'int64',
  },
  'draws alike from a live input': {
    build: () => live([...Array(20).keys()]).sample(0.1, { seed }),
    yields: [9, 11, 19],
  },
  'passes a failure on, and draws the same after it': {
    build: () => failingAtTwo(20).sample(0.1, { seed }),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [9, 11, 19],
  },
  'refuses a percentage': {
    build: () => Dataset.range(1).sample(10),
    throws: /rate must be a number from 0 to 1, but got 10/,
  },
  'refuses NaN': { build: () => Dataset.range(1).sample(NaN), throws: /but got NaN/ },
});

test('sample describes itself', (t) => {
  const { name, op, elementSpec, cardinality } = tenth();
  t.deepEqual(
    { name, op, elementSpec, cardinality },
    {
      name: 'sample #2',
      op: 'sample',
      elementSpec: { dtype: 'float64', shape: [] },
      cardinality: 'unknown',
    },
  );
});

test('sample resumes after 0, 2 and 5 calls of next()', async (t) => {
  let iterator = tenth().iterator();
  const results = [];
  for (let calls = 0; calls < 7; calls++) {
    if ([0, 2, 5].includes(calls)) iterator = tenth().iterator({ restore: iterator.save() });
    results.push((await iterator.next()).value);
  }
  t.deepEqual(results, [9, 11, 19, undefined, undefined, undefined, undefined]);
});
