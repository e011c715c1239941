import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS, upTo } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const twice = (x: number) => [x, x];

testOperator('interleave', {
  'cycles through four by default': {
    build: () => Dataset.range(5).interleave(twice, { name: 'mix' }),
    named: 'mix',
    yields: [0, 1, 2, 3, 0, 1, 2, 3, 4, 4],
  },
  'takes blocks from live datasets': {
    build: () => live([0, 10]).interleave((x) => live([x, x + 1, x + 2]), { blockLength: 2 }),
    yields: [0, 1, 10, 11, 2, 12],
  },
  'opens datasets from a kernel': {
    build: () => Dataset.from([3, 0, 2]).interleave(upTo, { cycleLength: 2 }),
    yields: [0, 1, 0, 2, 1],
  },
  'cycles through endless datasets': {
    build: () =>
      Dataset.range(2)
        .interleave((x) => Dataset.counter(10 * x))
        .take(4),
    op: 'take',
    yields: [0, 10, 1, 11],
  },
  'takes empty input': { build: () => Dataset.range(0).interleave(twice), yields: [] },
  'gives an inner failure its turn': {
    build: () => Dataset.from([4, 2]).interleave(failingAtTwo),
    yields: [0, 0, 1, 1],
    fails: TWO_FAILS,
    thenYields: [3],
  },
  'gives an outer failure a slot': {
    build: () => failingAtTwo(4).interleave(twice),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3, 0, 1, 3],
  },
  'refuses a cycle of 0': {
    build: () => Dataset.range(1).interleave(twice, { cycleLength: 0 }),
    throws: /cycleLength must be a whole number of 1 or more/,
  },
  'refuses a block of 0': {
    build: () => Dataset.range(1).interleave(twice, { blockLength: 0 }),
    throws: /blockLength must be a whole number of 1 or more/,
  },
});
