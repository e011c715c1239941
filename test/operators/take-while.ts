import { Dataset } from '../../src/index.ts';
import { failingAtTwo, isOdd, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('takeWhile', {
  'ends an endless input': {
    build: () => Dataset.counter().takeWhile((x) => x < 2, { name: 'small' }),
    named: 'small',
    yields: [0, 1],
    spec: 'float64',
  },
  'closes a live input': { build: () => live([1, 3, 4, 5]).takeWhile(isOdd), yields: [1, 3] },
  'may end at once': {
    build: () => Dataset.range(3).takeWhile(async () => false),
    yields: [],
    spec: 'float64',
  },
  'ends with its input': {
    build: () => Dataset.range(2).takeWhile(() => true),
    yields: [0, 1],
    spec: 'float64',
  },
  'hides a failure after its end': {
    build: () => failingAtTwo(4).takeWhile((x) => x < 1),
    yields: [0],
  },
  'goes on past a failure': {
    build: () => failingAtTwo(9).takeWhile((x) => x < 4),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
  },
  'refuses a missing function': {
    build: () => Dataset.range(1).takeWhile(3 as never),
    throws: /must be a function/,
  },
});
