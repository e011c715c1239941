import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { double, failingAtTwo, refuseTwo, refuseTwoInPool } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const OVER_LIMIT = { code: 'ERR_KERNEL', message: /element 2: .*reached its limit of 1/ } as const;

testOperator('ignoreErrors', {
  'drops a failure': {
    build: () => live([1, 2, 3]).map(refuseTwoInPool).ignoreErrors({ name: 'lenient' }),
    named: 'lenient',
    yields: [1, 3],
  },
  'may drop everything': {
    build: () => Dataset.from([2, 2]).map(refuseTwo).ignoreErrors(),
    yields: [],
  },
  'closes the gap for what follows': {
    build: () => failingAtTwo(9).ignoreErrors().take(3),
    op: 'take',
    yields: [0, 1, 3],
  },
  'passes on the failure after its limit': {
    build: () => Dataset.from([2, 1, 2, 3]).map(refuseTwo).ignoreErrors({ limit: 1 }),
    yields: [1],
    fails: OVER_LIMIT,
    thenYields: [3],
  },
  'keeps its limit in the middle of a pipeline': {
    build: () => Dataset.from([2, 1, 2, 3]).map(refuseTwo).ignoreErrors({ limit: 1 }).map(double),
    op: 'map',
    yields: [2],
    fails: OVER_LIMIT,
    thenYields: [6],
  },
  'refuses a negative limit': {
    build: () => Dataset.range(1).ignoreErrors({ limit: -1 }),
    throws: /limit must be a whole number of 0 or more/,
  },
  'refuses an onError that is no function': {
    build: () => Dataset.range(1).ignoreErrors({ onError: true as never }),
    throws: /onError must be a function/,
  },
});

test('ignoreErrors reports each failure once, with its node and cause', async (t) => {
  const heard: unknown[] = [];
  await Dataset.from([2, 1, 2])
    .map(refuseTwo, { name: 'check' })
    .ignoreErrors({
      onError: ({ node, index, cause }) => heard.push([node, index, (cause as Error).name]),
    })
    .toArray();
  t.deepEqual(heard, [
    ['check', 0, 'RangeError'],
    ['check', 2, 'RangeError'],
  ]);
});
