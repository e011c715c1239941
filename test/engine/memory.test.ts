import test from 'ava';
import { Dataset, readLines, type Tensor } from '../../src/index.ts';
import { createFile, numberedLines, toText } from '../io/helpers.ts';
import * as kernels from '../support/kernels.ts';
import { createWords } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

const LARGE = 16 * 1024;
const tensors = (count: number, length = LARGE) =>
  Dataset.range(count).map(kernels.filled.with({ length }));
const isShared = ({ data }: Tensor<'float32'>) => data.buffer instanceof SharedArrayBuffer;
const holds = ({ data }: Tensor<'float32'>, first: number, length = LARGE) =>
  data.every((value, i) => value === first + Math.floor(i / length));

test('a tensor crosses stages in a SharedArrayBuffer', async (t) => {
  for (const length of [2, LARGE]) {
    const dataset = tensors(40, length).prefetch().map(kernels.describeMemory);
    t.regex(dataset.explain(), /stage 2 \(pool\).*\nstage 3 \(pool\)/);
    t.deepEqual(
      await dataset.toArray({ threads: 2 }),
      Array.from({ length: 40 }, (_, first) => ({ isShared: true, first })),
    );
  }
});

test('what the consumer and closures keep is ordinary memory that is never overwritten', async (t) => {
  for (const length of [3, LARGE]) {
    const seen: Tensor<'float32'>[] = [];
    const singles = await tensors(300, length)
      .filter((tensor) => seen.push(tensor))
      .map(kernels.identity)
      .toArray({ threads: 2 });
    const batches = await tensors(300, length).ignoreErrors().batch(4).toArray({ threads: 2 });
    for (const kept of [seen, singles as Tensor<'float32'>[]]) {
      t.true(kept.every((tensor, i) => !isShared(tensor) && holds(tensor, i, length)));
    }
    t.true(batches.every((batch, i) => !isShared(batch) && holds(batch, i * 4, length)));
  }
});

test('a kernel may reuse the memory of its result', async (t) => {
  for (const threads of [0, 2]) {
    const results = await Dataset.range(500).map(kernels.reuseScratch).toArray({ threads });
    t.true(results.every((vector, i) => vector[3] === i));
  }
});

test('shared output is right until the next element', async (t) => {
  for (const [dataset, rows] of [
    [tensors(400), 1],
    [tensors(400).batch(4), 4],
  ] as const) {
    let first = 0;
    for await (const tensor of dataset.iterator({
      threads: 2,
      output: 'shared',
      memoryBudget: 2 ** 20,
    })) {
      await new Promise(setImmediate);
      t.true(isShared(tensor) && holds(tensor, first));
      first += rows;
    }
    t.is(first, 400);
  }
});

test('release detaches a batch, and later batches are still right', async (t) => {
  for (const threads of [0, 2]) {
    const iterator = tensors(80).batch(4).iterator({ threads });
    for await (const batch of iterator) {
      t.true(holds(batch, (iterator.position - 1) * 4));
      iterator.release(batch);
      t.is(batch.data.length, 0);
    }
  }
});

test('release leaves alone what something else holds', async (t) => {
  for (const dataset of [
    tensors(3).cache().repeat(2),
    Dataset.from(await tensors(3).toArray()).repeat(2),
  ]) {
    const iterator = dataset.iterator();
    for await (const tensor of iterator) {
      iterator.release(tensor);
      t.is(tensor.data.length, LARGE);
    }
  }
});

test.serial('a paused consumer halts the work within the budget', async (t) => {
  const megabyte = 2 ** 20;
  for (const build of [
    (x: Dataset<Tensor>) => x,
    (x: Dataset<Tensor>) => x.batch(2).prefetch(1000),
  ]) {
    const calls = createWords();
    const dataset = build(
      Dataset.counter().map(kernels.filled.with({ length: megabyte / 4, calls })),
    );
    await using iterator = dataset.iterator({ threads: 2, memoryBudget: 12 * megabyte });
    await readSome(iterator, 5);
    // Threads take tasks in order, so a stage that had not halted would go on between these.
    for (let round = 0; round < 40; round++)
      await Dataset.range(4).map(kernels.double).toArray({ threads: 2 });
    const received = dataset.op === 'map' ? 5 : 10;
    t.true(calls[0] > received);
    t.true(calls[0] <= received + 12 + 4, `${calls[0]} calls`);
  }
});

test('an element larger than the budget still gets through', async (t) => {
  const batches = await tensors(6).batch(2).prefetch().toArray({ threads: 2, memoryBudget: 1 });
  t.true(batches.length === 3 && batches.every((batch, i) => holds(batch, i * 2)));
});

test('a closure does not run far ahead when its results turn large', async (t) => {
  let large = 0;
  await using iterator = Dataset.counter()
    .map((x) => (x < 5000 ? x : (large++, new Uint8Array(2 ** 20))))
    .iterator();
  await readSome(iterator, 5001);
  t.true(large <= 8, `${large} were made`);
});

test('blocks of records are freed only if nothing has a view of them', async (t) => {
  const lines = numberedLines(30_000);
  const records = readLines(createFile(t, 'a.txt', toText(lines)), { encoding: 'bytes' });
  for (const dataset of [
    records,
    records.filter(kernels.identity),
    records.map(kernels.identity),
  ]) {
    const batches = await dataset.batch(1000).toArray({ threads: 2 });
    t.is(batches.flatMap((batch) => (batch as Tensor<'bytes'>).data).join(), lines.join());
  }
});
