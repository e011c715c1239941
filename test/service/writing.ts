import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { Dataset, readLines, type MillraceError, type WriteProgress } from '../../src/index.ts';
import { localDisk } from '../../src/io/writing/local-disk.ts';
import { distributeWrite, type DistributeWriteOptions } from '../../src/service/index.ts';
import { fileReceipt, receiptOf } from '../../src/service/writing/receipts.ts';
import { described, failOn, flaky, isEven, logged, never } from './kernels.ts';
import { Cluster, scratch, sorted, test, upTo } from './support.ts';

let cluster: Cluster;

test.before(async () => {
  cluster = await Cluster.start();
  await cluster.addWorker({ slots: 8 });
});

test.after.always(() => cluster.stop());

const write = (
  dataset: Dataset<unknown>,
  folder: string,
  options: Partial<DistributeWriteOptions> = {},
) => distributeWrite(dataset, folder, { redis: cluster.url, splitSize: 10, ...options });

const load = <T>(folder: string): Promise<T[]> => Dataset.load<T>(folder).toArray({ threads: 0 });

const stopAfter = (count: number) => ({
  lanes: 1,
  onProgress({ shards }: WriteProgress): void {
    if (shards >= count) throw new Error('Stop.');
  },
});

for (const [format, compression] of [['msgpack'], ['jsonl', 'gzip'], ['parquet']] as const) {
  test(`writes what the pipeline gives at home, in order, as ${format}`, async (t) => {
    const folder = scratch(t);
    const dataset = Dataset.range(35).shuffle(35).map(described);
    const options = { seed: 5, epoch: 1 };
    t.deepEqual(await write(dataset, folder, { format, compression, ...options }), {
      elements: 35,
      shards: 4,
    });
    t.deepEqual(await load(folder), await dataset.toArray({ ...options, threads: 0 }));
    t.is(readdirSync(folder).length, 5);
  });
}

test('shardSize counts the elements that are written', async (t) => {
  const options = { splitSize: undefined, shardSize: 4 };
  t.deepEqual(await write(Dataset.range(50).batch(5), scratch(t), options), {
    elements: 10,
    shards: 3,
  });
});

test('splits with no elements have no shards', async (t) => {
  const [sparse, empty] = [scratch(t), scratch(t)];
  t.deepEqual(await write(Dataset.range(5).filter(isEven), sparse, { splitSize: 1 }), {
    elements: 3,
    shards: 3,
  });
  t.deepEqual(await load(sparse), [0, 2, 4]);
  t.deepEqual(await write(Dataset.range(5).filter(never), empty), { elements: 0, shards: 0 });
  t.deepEqual(await load(empty), []);
});

test('a second submission goes on with the same draws, and a third needs no broker', async (t) => {
  const [folder, calls] = [scratch(t), join(scratch(t), 'calls')];
  const build = () => Dataset.range(60).shuffle(60).map(logged.with(calls));
  await t.throwsAsync(write(build(), folder, stopAfter(3)), { message: 'Stop.' });
  await t.throwsAsync(load(folder), { message: /manifest/ });
  const progress: number[] = [];
  await write(build(), folder, { onProgress: ({ elements }) => progress.push(elements) });
  const ids = await load<number>(folder);
  t.deepEqual(sorted(ids), upTo(60));
  t.true(progress[0] >= 40 && progress.at(-1) === 60);
  const called = readFileSync(calls, 'utf8').trim().split('\n').map(Number);
  t.is(called.filter((id) => ids.slice(0, 30).includes(id)).length, 30);
  t.deepEqual(await write(build(), folder, { redis: 'redis://127.0.0.1:1' }), {
    elements: 60,
    shards: 6,
  });
});

test("a kernel's error stops the job, which goes on once the cause is gone", async (t) => {
  const [folder, flag] = [scratch(t), join(scratch(t), 'flag')];
  const dataset = Dataset.range(40).map(flaky.with({ every: 40, flag }), { name: 'flaky' });
  writeFileSync(flag, '');
  t.like(await t.throwsAsync<MillraceError>(write(dataset, folder)), {
    code: 'ERR_KERNEL',
    node: 'flaky',
    index: 3,
  });
  rmSync(flag);
  await write(dataset, folder);
  t.deepEqual(await load(folder), upTo(40));
});

test('rejects are listed once, across submissions', async (t) => {
  const folder = scratch(t);
  const dataset = Dataset.range(40)
    .map(failOn.with([3, 4, 35]))
    .ignoreErrors();
  await t.throwsAsync(write(dataset, folder, stopAfter(1)));
  t.is((await write(dataset, folder)).elements, 37);
  const lines = readFileSync(join(folder, 'rejects.jsonl'), 'utf8').trim().split('\n');
  t.deepEqual(
    lines.map((line) => (JSON.parse(line) as { index: number }).index),
    [3, 4, 35],
  );
});

test('two submissions at once write one dataset', async (t) => {
  const folder = scratch(t);
  const results = await Promise.all(
    upTo(2).map(() => write(Dataset.range(90).shuffle(90), folder)),
  );
  t.deepEqual(
    results,
    upTo(2).map(() => ({ elements: 90, shards: 9 })),
  );
  t.deepEqual(sorted(await load(folder)), upTo(90));
});

test('a folder of another job, or of anything else, is refused', async (t) => {
  const [begun, finished, local, foreign] = upTo(4).map(() => scratch(t));
  const dataset = Dataset.range(30);
  const code = 'ERR_CHECKPOINT_MISMATCH';
  await t.throwsAsync(write(dataset, begun, stopAfter(1)));
  await write(dataset, finished);
  for (const folder of [begun, finished]) {
    await t.throwsAsync(write(Dataset.range(31), folder), { code });
    for (const options of [{ splitSize: 9 }, { format: 'jsonl' }, { seed: 1 }] as const) {
      await t.throwsAsync(write(dataset, folder, options), { code });
    }
    await t.throwsAsync(dataset.write(folder, { threads: 0 }));
  }
  await dataset.write(local, { threads: 0 });
  await t.throwsAsync(write(dataset, local), { code });
  writeFileSync(join(foreign, 'notes.txt'), 'a\n');
  await t.throwsAsync(write(dataset, foreign), { message: /holds other files/ });
  t.deepEqual(readdirSync(foreign), ['notes.txt']);
  await t.throwsAsync(write(dataset.repeat(), scratch(t)), { message: /has no end/ });
});

test('a job does not go on over other input files', async (t) => {
  const [inputs, folder] = [scratch(t), scratch(t)];
  for (const name of 'bcd') writeFileSync(join(inputs, name), `${name}\n`);
  const lines = readLines(join(inputs, '*'));
  await t.throwsAsync(write(lines, folder, { splitSize: 1, ...stopAfter(1) }), {
    message: 'Stop.',
  });
  writeFileSync(join(inputs, 'a'), 'a\n');
  await t.throwsAsync(write(lines, folder, { splitSize: 1 }), {
    message: /input files have been added/,
  });
});

test('an abort rejects with its reason', async (t) => {
  const controller = new AbortController();
  const options = {
    signal: controller.signal,
    lanes: 1,
    onProgress: () => controller.abort(new Error('Enough.')),
  };
  await t.throwsAsync(write(Dataset.range(50), scratch(t), options), { message: 'Enough.' });
});

test('of attempts that differ, the receipt of the published one counts', async (t) => {
  const disk = localDisk(scratch(t));
  const attempts = ['1\n2\n', '123\n', '1\n'].map((text) => Buffer.from(text));
  const receipts = await Promise.all(
    attempts.map((bytes, i) =>
      fileReceipt(
        disk,
        { split: 0, elements: i === 0 ? 2 : 1, bytes: bytes.length, checksum: crc32(bytes) },
        [],
      ),
    ),
  );
  await disk.publish('shard', (append) => append(attempts[1]));
  t.is(await receiptOf(disk, 'shard', receipts), receipts[1]);
  await t.throwsAsync(receiptOf(disk, 'shard', receipts.slice(2)), { code: 'ERR_DATA_LOSS' });
});
