import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { Dataset, type WriteProgress } from '../../../src/index.ts';
import { createTree } from '../helpers.ts';
import { HERE, interrupt, rejectsIn, snapshot, written } from './helpers.ts';
import { unless } from './jobs.ts';

test('write: makes shards and a manifest, and a finished job runs nothing', async (t) => {
  const folder = join(createTree(t), 'new', 'out');
  let calls = 0;
  const dataset = Dataset.range(5)
    .map((id) => (calls++, { id }))
    .shuffle(3, { seed: 1 });
  const options = { ...HERE, format: 'jsonl', shardSize: 2 } as const;
  t.deepEqual(await dataset.write(folder, options), { elements: 5, shards: 3 });
  const files = snapshot(folder);
  const shards = [2, 2, 1].map((elements, i) => ({
    name: `part-0000${i}.jsonl`,
    elements,
    bytes: elements * 9,
  }));
  t.deepEqual(Object.keys(files), ['manifest.json', ...shards.map(({ name }) => name)]);
  t.like(JSON.parse(files['manifest.json']), { version: 1, format: 'jsonl', elements: 5, shards });
  t.deepEqual(await dataset.write(folder, options), { elements: 5, shards: 3 });
  t.is(calls, 5);
  t.deepEqual(snapshot(folder), files);
});

test('write: a failure keeps the shards before it, and ignoreErrors gets past it', async (t) => {
  const folder = createTree(t);
  const dataset = Dataset.range(10).map(unless(7));
  const options = { ...HERE, shardSize: 3 };
  await t.throwsAsync(dataset.write(folder, options), { code: 'ERR_KERNEL', message: /No 6/ });
  t.deepEqual(
    readdirSync(folder).filter((name) => name.startsWith('part-')),
    ['part-00000.msgpack', 'part-00001.msgpack'],
  );
  t.deepEqual(await dataset.ignoreErrors().write(folder, options), { elements: 9, shards: 3 });
  t.deepEqual(await Dataset.load(folder).toArray(HERE), [0, 1, 2, 3, 4, 5, 7, 8, 9]);
  t.is(rejectsIn(folder).length, 1);
});

test('write: an unseeded shuffle resumes in its order, from the last shard', async (t) => {
  const folder = createTree(t);
  const seen: number[] = [];
  const build = () =>
    Dataset.range(40)
      .shuffle(40)
      .map((value) => (seen.push(value), value));
  await interrupt(build(), folder, 2, { shardSize: 10 });
  const order = seen.splice(0);
  await build().write(folder, { ...HERE, shardSize: 10 });
  t.deepEqual(seen, order.slice(20));
  t.deepEqual(await Dataset.load(folder).toArray(HERE), order);
});

test('write: a job that fails before its first shard leaves nothing', async (t) => {
  const folder = createTree(t);
  await t.throwsAsync(
    Dataset.range(9).map(unless(3)).ignoreErrors({ limit: 1 }).write(folder, HERE),
  );
  t.deepEqual(readdirSync(folder), []);
});

test('write: commits a shard while its source waits, and stops on an abort', async (t) => {
  const folder = createTree(t);
  const controller = new AbortController();
  const reason = new Error('Enough.');
  const source = (wait: Promise<void>) =>
    Dataset.fromGenerator(async function* () {
      yield* [0, 1];
      await wait;
      yield 2;
    });
  const options = { ...HERE, shardSize: 2 };
  const onProgress = ({ shards }: WriteProgress): void => {
    if (shards === 1) controller.abort(reason);
  };
  const { signal } = controller;
  const stuck = source(new Promise(() => {})).write(folder, { ...options, signal, onProgress });
  await t.throwsAsync(stuck, { is: reason });
  await source(Promise.resolve()).write(folder, options);
  t.deepEqual(await Dataset.load(folder).toArray(HERE), [0, 1, 2]);
});

test('write: reports each commit, counting earlier runs, and reads little beyond it', async (t) => {
  const folder = createTree(t);
  const dataset = Dataset.range(100, 200);
  const options = { ...HERE, format: 'jsonl', shardSize: 20 } as const;
  await interrupt(dataset, folder, 1, options);
  const reports: WriteProgress[] = [];
  await dataset.write(folder, { ...options, onProgress: (progress) => reports.push(progress) });
  t.true([2, 3, 4, 5].every((count) => reports.some(({ shards }) => shards === count)));
  t.true(reports.every(({ elements, shards }) => elements <= shards * 20 + 25));
  t.deepEqual(reports.at(-1), { elements: 100, shards: 5, bytes: 400, rejects: 0, total: 100 });
});

test('write: the bytes do not depend on threads, chunks or resumes', async (t) => {
  const rows = Array.from({ length: 60 }, (_, id) => ({ id, text: String(id).repeat(id * 300) }));
  const options = { shardSize: 30, compression: 'gzip' } as const;
  const clean = snapshot(
    await written(
      t,
      Dataset.fromGenerator(() => rows),
      options,
    ),
  );
  const oneByOne = Dataset.fromGenerator(async function* () {
    for (const row of rows) yield await new Promise((resolve) => setImmediate(resolve, row));
  });
  const folder = createTree(t);
  await interrupt(oneByOne, folder, 1, { ...options, threads: 2 });
  await oneByOne.write(folder, { ...options, threads: 2, memoryBudget: 1 });
  t.deepEqual(snapshot(folder), clean);
});

test('write: a job counts as an epoch once it is finished, in this run or an earlier one', async (t) => {
  const folder = await written(t, Dataset.range(3));
  const dataset = Dataset.range(3);
  await dataset.write(folder, HERE);
  await using iterator = dataset.iterator(HERE);
  t.is(iterator.epoch, 1);
});
