import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { ShuffleBuffer } from '../../src/operators/support/shuffle-buffer.ts';
import type { Philox } from '../../src/random/philox.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';

testOperator('shuffle', {
  'draws by its seed': {
    build: () => Dataset.range(5).shuffle(3, { seed: 1, name: 'mixed' }),
    named: 'mixed',
    yields: [1, 3, 0, 4, 2],
    spec: 'float64',
    cardinality: 5,
  },
  'draws alike from a live input': {
    build: () => live([0, 1, 2, 3, 4]).shuffle(3, { seed: 1 }),
    yields: [1, 3, 0, 4, 2],
  },
  'keeps the order with a buffer of 1': {
    build: () => Dataset.range(3).shuffle(1),
    yields: [0, 1, 2],
    spec: 'float64',
    cardinality: 3,
  },
  'takes empty input': {
    build: () => Dataset.range(0).shuffle(Infinity),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'draws a failure like an element': {
    build: () => failingAtTwo(5).shuffle(3, { seed: 1 }),
    yields: [1, 3, 0, 4],
    fails: TWO_FAILS,
    cardinality: 5,
  },
  'refuses a missing size': {
    build: () => Dataset.range(1).shuffle(undefined as never),
    throws: /bufferSize must be a whole number of 1 or more/,
  },
});

test('shuffle gives each pass another order, unless reshuffle is off', async (t) => {
  const changing = Dataset.range(30).shuffle(30);
  const fixed = Dataset.range(30).shuffle(30, { reshuffle: false });
  t.notDeepEqual(await changing.toArray(), await changing.toArray());
  t.deepEqual(await fixed.toArray(), await fixed.toArray());
});

test('a buffer that is emptied again and again knows where its oldest element is', (t) => {
  const buffer = new ShuffleBuffer(10);
  const words = { wordAt: () => 0 } as unknown as Philox;
  for (let position = 10; position < 500; position++) {
    buffer.add(position, position);
    t.is(buffer.floor(), position - ((position - 10) % 64));
    t.deepEqual(buffer.draw(1, 1, words, position), [position]);
    t.is(buffer.floor(), undefined);
  }
});
