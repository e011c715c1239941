import test from 'ava';
import { Dataset, Tensor } from '../../src/index.ts';
import { double, failingAtTwo, toVector, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';
import { readSaving, readSome } from '../support/resume.ts';

testOperator('cache', {
  'changes nothing': {
    build: () => Dataset.range(3).cache(undefined, { name: 'kept' }),
    named: 'kept',
    yields: [0, 1, 2],
    spec: 'float64',
    cardinality: 3,
  },
  'serves later rounds': {
    build: () =>
      live([1, 2])
        .map((x, { epoch }) => x + 10 * epoch)
        .cache()
        .repeat(2),
    op: 'repeat',
    yields: [1, 2, 1, 2],
  },
  'keeps the tensors of a kernel': {
    build: () => Dataset.of(1).map(toVector).cache().repeat(2),
    op: 'repeat',
    yields: [Tensor.from([1, -1], 'int16'), Tensor.from([1, -1], 'int16')],
    cardinality: 2,
  },
  'takes empty input': { build: () => live([]).cache(), yields: [] },
  'fails in every round': {
    build: () => failingAtTwo(4).cache().repeat(2),
    op: 'repeat',
    yields: [0, 1],
    fails: TWO_FAILS,
    thenYields: [3, 0, 1, 3],
    cardinality: 8,
  },
});

/** Each element tells which reading of the source made it. */
function readings() {
  let reading = 0;
  return Dataset.fromGenerator(() => Array<number>(3).fill(++reading)).cache();
}

test('cache reads its input once', async (t) => {
  const cached = readings();
  await cached.toArray();
  t.deepEqual(await cached.map(double).toArray(), [2, 2, 2]);
});

test('cache forgets a partial read', async (t) => {
  const cached = readings();
  t.deepEqual(await cached.take(2).toArray(), [1, 1]);
  t.deepEqual(await cached.toArray(), [2, 2, 2]);
  t.deepEqual(await cached.toArray(), [2, 2, 2]);
});

for (const [title, readAhead] of Object.entries({
  "the iterator's": (cached: Dataset<number>) => cached,
  "a prefetch's": (cached: Dataset<number>) => cached.prefetch(10),
  "a kernel's": (cached: Dataset<number>) => cached.map(double),
})) {
  test(`cache is not completed by ${title} read-ahead`, async (t) => {
    const cached = Dataset.range(3)
      .map((_, { epoch }) => epoch)
      .cache();
    const iterator = readAhead(cached).iterator({ epoch: 5 });
    await readSome(iterator, 2);
    await iterator.return();
    t.deepEqual(await cached.toArray({ epoch: 7 }), [7, 7, 7]);
  });
}

test('cache gives the later epochs of the unbroken run after a restore', async (t) => {
  const build = () =>
    Dataset.range(6)
      .shuffle(6)
      .map((x, { random }) => x + random())
      .cache()
      .shuffle(3);
  const dataset = build();
  const epochs = [];
  for (let epoch = 0; epoch < 3; epoch++) epochs.push(await readSaving(dataset));
  for (const [epoch, { elements, checkpoints }] of epochs.entries()) {
    for (const [position, restore] of checkpoints.entries()) {
      const fresh = build();
      t.deepEqual(await fresh.toArray({ restore }), elements.slice(position));
      for (const later of epochs.slice(epoch + 1))
        t.deepEqual(await fresh.toArray(), later.elements);
    }
  }
});
