import { Dataset, inline } from '../../src/index.ts';
import { failingAtTwo, refuseTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const sum = (total: number, x: number) => [total + x, total + x] as const;

testOperator('scan', {
  'carries a state': {
    build: () => Dataset.range(4).scan(10, sum, { name: 'sums' }),
    named: 'sums',
    yields: [10, 11, 13, 16],
    cardinality: 4,
  },
  "calls a kernel's function": {
    build: () => Dataset.range(4).scan(0, inline(sum as never) as never),
    yields: [0, 1, 3, 6],
    cardinality: 4,
  },
  'awaits a step': {
    build: () => Dataset.range(4).scan(0, async (total, x) => sum(total, x)),
    yields: [0, 1, 3, 6],
    cardinality: 4,
  },
  'starts from undefined': {
    build: () =>
      live(['a', 'b']).scan<string | undefined, unknown>(undefined, (last, x, { index }) => [
        x,
        [index, last],
      ]),
    yields: [
      [0, undefined],
      [1, 'a'],
    ],
  },
  'starts afresh in each round': {
    build: () => live([1, 2]).scan(0, sum).repeat(2),
    op: 'repeat',
    yields: [1, 3, 1, 3],
  },
  'takes empty input': { build: () => Dataset.range(0).scan(0, sum), yields: [], cardinality: 0 },
  'keeps its state when a step fails': {
    build: () => Dataset.range(4).scan(0, (total, x) => sum(total, refuseTwo(x))),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [4],
    cardinality: 4,
  },
  'passes a failure on': {
    build: () => failingAtTwo(4).scan(0, sum),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [4],
    cardinality: 4,
  },
  'fails a result that is no pair': {
    build: () => Dataset.of(1).scan(0, () => 7 as never),
    yields: [],
    fails: { message: /must return \[state, output\], but gave 7/ },
    cardinality: 1,
  },
  'refuses swapped arguments': {
    build: () => Dataset.of(1).scan(sum, 0 as never),
    throws: /The second argument must be a function/,
  },
});
