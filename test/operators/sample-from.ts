import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

const pair = () => [Dataset.range(2), Dataset.range(10, 12)];

testOperator('sampleFrom', {
  'yields every element once': {
    build: () => Dataset.sampleFrom(pair(), { seed: 1, name: 'mix' }),
    named: 'mix',
    yields: [10, 0, 1, 11],
    spec: 'float64',
  },
  'reads live sources alike': {
    build: () => Dataset.sampleFrom([live([0, 1]), live([10, 11])], { seed: 1 }),
    yields: [10, 0, 1, 11],
  },
  'stops on an empty one if asked': {
    build: () => Dataset.sampleFrom([Dataset.range(0), Dataset.range(0)], { stopOnEmpty: true }),
    yields: [],
    spec: 'float64',
  },
  'is the one dataset with weight': {
    build: () => Dataset.sampleFrom(pair(), { weights: [0, 3] }),
    op: 'range',
    yields: [10, 11],
    spec: 'float64',
    cardinality: 2,
  },
  'is empty without any weight': {
    build: () => Dataset.sampleFrom(pair(), { weights: [0, 0] }),
    op: 'take',
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'passes a failure on': {
    build: () => Dataset.sampleFrom([failingAtTwo(4), Dataset.range(0)], { seed: 1 }),
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3],
  },
  'refuses too few weights': {
    build: () => Dataset.sampleFrom(pair(), { weights: [1] }),
    throws: /a finite weight for each of its 2 datasets/,
  },
  'refuses NaN as a weight': {
    build: () => Dataset.sampleFrom(pair(), { weights: [1, NaN] }),
    throws: /but got \[ 1, NaN \]/,
  },
  'refuses weights that were never filled in': {
    build: () => Dataset.sampleFrom(pair(), { weights: new Array<number>(2) }),
    throws: /a finite weight for each/,
  },
  'refuses a seed that was never filled in': {
    build: () => Dataset.sampleFrom(pair(), { seed: new Array<number>(2) as never }),
    throws: /A seed is a whole number or a pair/,
  },
  'refuses datasets that were never filled in': {
    build: () => Dataset.sampleFrom(new Array<Dataset<number>>(2)),
    throws: /datasets\[0\] must be a Dataset/,
  },
  'checks its options when one dataset is left': {
    build: () => Dataset.sampleFrom([Dataset.of(1)], { stopOnEmpty: 1 as never }),
    throws: /stopOnEmpty must be true or false/,
  },
});

test('sampleFrom follows weights that do not add up to 1', async (t) => {
  const sources = [0, 1].map((value) => Dataset.of(value).repeat());
  const mixed = Dataset.sampleFrom(sources, { weights: [30, 10], seed: 5 }).take(4000);
  t.true(Math.abs((await mixed.reduce((ones, value) => ones + value, 0)) - 1000) < 100);
});
