import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const sources = () => [Dataset.from(['a', 'b']), Dataset.from(['x'])];

testOperator('chooseFrom', {
  'passes over a dataset that has ended': {
    build: () => Dataset.chooseFrom(sources(), Dataset.from([1, 1, 0, 0]), { name: 'mix' }),
    named: 'mix',
    yields: ['x', 'a', 'b'],
    spec: 'string',
  },
  'stops on an empty one if asked': {
    build: () => Dataset.chooseFrom(sources(), Dataset.from([1, 1, 0]), { stopOnEmpty: true }),
    yields: ['x'],
    spec: 'string',
  },
  'ends when all datasets have': {
    build: () => Dataset.chooseFrom(sources(), Dataset.range(2, { dtype: 'int64' }).repeat()),
    yields: ['a', 'x', 'b'],
    spec: 'string',
  },
  'mixes live sources of different types': {
    build: () => Dataset.chooseFrom([live<unknown>([1, 2]), live<unknown>(['a'])], live([0, 1, 0])),
    yields: [1, 'a', 2],
  },
  'fails a choice out of range': {
    build: () => Dataset.chooseFrom(sources(), Dataset.from([0, 2, 1])),
    yields: ['a'],
    fails: { message: /element 1: The choice 2 is not from 0 to 1/ },
    thenYields: ['x'],
    spec: 'string',
  },
  'spends a choice on a failure': {
    build: () =>
      Dataset.chooseFrom([failingAtTwo(4), Dataset.of(9)], Dataset.from([0, 0, 0, 1, 0])),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [9, 3],
  },
  'refuses no datasets': {
    build: () => Dataset.chooseFrom([], Dataset.of(0)),
    throws: /a list of one or more datasets/,
  },
  'refuses an array of choices': {
    build: () => Dataset.chooseFrom(sources(), [0] as never),
    throws: /choices must be a Dataset/,
  },
});
