import { Dataset, Tensor } from '../../src/index.ts';
import {
  failingAtTwo,
  isOdd,
  refuseTwo,
  toVector,
  TWO_FAILS,
} from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('filter', {
  'keeps what is truthy': {
    build: () => Dataset.from(['a', '', 'b']).filter((text) => text, { name: 'filled' }),
    named: 'filled',
    yields: ['a', 'b'],
    spec: 'string',
  },
  'awaits the verdict': {
    build: () => live([1, 2, 3]).filter(async (x) => x !== 2),
    yields: [1, 3],
  },
  'calls a kernel': {
    build: () => Dataset.range(5).filter(isOdd),
    yields: [1, 3],
    spec: 'float64',
  },
  'keeps tensors from the pool': {
    build: () =>
      Dataset.range(3)
        .map(toVector)
        .filter(({ data }) => data[0] === 1),
    yields: [Tensor.from([1, -1], 'int16')],
  },
  'may keep nothing': {
    build: () => Dataset.range(3000).filter(() => false),
    yields: [],
    spec: 'float64',
  },
  'fails with its predicate': {
    build: () => Dataset.range(4).filter(refuseTwo),
    yields: [1],
    fails: TWO_FAILS,
    thenYields: [3],
    spec: 'float64',
  },
  'passes a failure on': {
    build: () => failingAtTwo(4).filter(isOdd),
    yields: [1],
    fails: TWO_FAILS,
    thenYields: [3],
  },
  'refuses a missing function': {
    build: () => Dataset.range(1).filter('x' as never),
    throws: /must be a function, but got 'x'/,
  },
});
