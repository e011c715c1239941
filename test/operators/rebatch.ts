import { Dataset, Tensor } from '../../src/index.ts';
import { copies, failingAtTwo, floats, ints, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('rebatch', {
  'splits batches': {
    build: () => Dataset.range(5, { dtype: 'int32' }).batch(4).rebatch(3, { name: 'threes' }),
    named: 'threes',
    yields: [ints([0, 1, 2]), ints([3, 4])],
    spec: 'int32[?]',
  },
  'joins batches, and keeps a dtype that no spec tells': {
    build: () => live([ints([1]), ints([]), ints([2, 3, 4, 5])]).rebatch(2),
    yields: [ints([1, 2]), ints([3, 4]), ints([5])],
  },
  'drops the remainder': {
    build: () => Dataset.of({ id: [1n, 2n, 3n] }).rebatch(2, { dropRemainder: true }),
    yields: [{ id: Tensor.from([1n, 2n]) }],
    spec: '{ id: int64[2] }',
  },
  'keeps tuples': {
    build: () =>
      Dataset.from([
        [1, 'a'],
        [2, 'b'],
      ])
        .batch(1)
        .rebatch(2),
    yields: [[floats([1, 2]), Tensor.from(['a', 'b'])]],
    spec: '[float64[?], string[?]]',
  },
  'keeps lists as lists': {
    build: () => live([null, 1, 'a']).window(2).rebatch(3),
    yields: [[null, 1, 'a']],
  },
  'stacks a list of records': {
    build: () => Dataset.of([{ x: [1, 2] }, { x: [3, 4] }]).rebatch(2),
    yields: [
      {
        x: floats([
          [1, 2],
          [3, 4],
        ]),
      },
    ],
  },
  'slices clamped bytes': {
    build: () => Dataset.of(Uint8ClampedArray.of(1, 2)).rebatch(2),
    yields: [Tensor.from([1, 2], 'uint8')],
    spec: 'uint8[?]',
  },
  'takes empty input': { build: () => live([]).rebatch(2), yields: [] },
  'stays full past a failure': {
    build: () => failingAtTwo(4).map(copies).rebatch(2),
    yields: [],
    fails: TWO_FAILS,
    thenYields: [floats([1, 3]), floats([3, 3])],
  },
  'stays full past a scalar': {
    build: () => live([[1, 2, 3], 9, [4]]).rebatch(2),
    yields: [floats([1, 2])],
    fails: { message: /element 1: Cannot slice/ },
    thenYields: [floats([3, 4])],
  },
  'refuses known scalars': {
    build: () => Dataset.range(3).rebatch(2),
    throws: /Cannot slice scalars/,
  },
});
