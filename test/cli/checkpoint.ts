import { mkdirSync, readdirSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { CheckpointStore, Dataset, readLines, type IteratorOptions } from '../../src/index.ts';
import { json, lines, millrace, pipeline } from './harness.ts';

const batches = (size: number) => Dataset.range(12).batch(size);

async function savedAfter(
  dataset: Dataset<unknown>,
  count: number,
  options: IteratorOptions = {},
): Promise<Uint8Array> {
  await using iterator = dataset.iterator(options);
  while (iterator.position < count) await iterator.next();
  return iterator.save();
}

test('checkpoint says what a file holds', async (t) => {
  const bytes = await savedAfter(batches(4), 1, { epoch: 7, shard: { index: 0, count: 2 } });
  writeFileSync('one', bytes);
  const { code, stdout } = await millrace(['checkpoint', 'one', ...pipeline(() => batches(4))]);
  t.is(code, 0);
  const facts = lines(
    'File      one',
    `Size      ${bytes.length} B`,
    'Version   2',
    'Pipeline  range > batch',
    'Epoch     7',
    'Position  1 element delivered',
    'Shard     0/2, by data',
  );
  t.is(stdout.slice(0, facts.length), facts);
  t.regex(
    stdout,
    /\nbatch +\d.*\n {2}range +\d.*\n\nIt is sound\.\nIt fits .*which has more to give/,
  );
});

test('checkpoint tells damage from other files, and exits with 1', async (t) => {
  const bytes = await savedAfter(batches(4), 1);
  const files: [contents: Uint8Array | string, problem: RegExp][] = [
    [bytes.subarray(0, 40), /cut short/],
    ['', /cut short/],
    [bytes.with(30, bytes[30] ^ 1), /checksum/],
    ['weights of a model', /not a checkpoint/],
    [batches(4).serialize(), /a serialized pipeline/],
  ];
  for (const [contents, problem] of files) {
    writeFileSync('bad', contents);
    const { code, stdout } = await millrace(['checkpoint', 'bad']);
    t.regex(stdout, problem);
    t.is(code, 1);
    t.like((await json(['checkpoint', 'bad'])).data, { sound: false });
  }
  mkdirSync('bare');
  for (const path of ['absent', 'bare']) {
    t.like(await json(['checkpoint', path]), {
      code: 1,
      data: { error: { code: 'ERR_NOT_FOUND' } },
    });
  }
});

test('checkpoint lists a store, and describes the one that a restore would get', async (t) => {
  const store = new CheckpointStore('store');
  await store.save(Buffer.from('my own bytes'));
  for (const count of [1, 2]) await store.save(await savedAfter(batches(4), count));
  t.like(await json(['checkpoint', 'store']), {
    code: 0,
    data: {
      sound: true,
      checkpoints: [
        { contents: { position: 2 } },
        { contents: { position: 1 } },
        { contents: undefined },
      ],
    },
  });
  truncateSync(join('store', readdirSync('store').toSorted().at(-1)!), 30);
  const { code, stdout } = await millrace(['checkpoint', 'store']);
  t.is(code, 1);
  t.regex(stdout, /step-3\S+ +not sound\n\S+step-2\S+ +0 +1 +latest\n.*Position +1 element/s);
});

test('checkpoint finds that a pipeline or its files have changed', async (t) => {
  writeFileSync('last', await savedAfter(batches(4), 3));
  const trial = (dataset: Dataset<unknown>, path = 'last') =>
    json(['checkpoint', path, ...pipeline(() => dataset)]);
  const mismatch = {
    sound: true,
    pipeline: { fits: false, error: { code: 'ERR_CHECKPOINT_MISMATCH' } },
  };
  t.like(await trial(batches(4)), { code: 0, data: { pipeline: { fits: true, hasMore: false } } });
  t.like(await trial(batches(5)), { code: 1, data: mismatch });

  writeFileSync('lines.txt', 'a\nb\nc\n');
  writeFileSync('reading', await savedAfter(readLines('lines.txt'), 1));
  writeFileSync('lines.txt', 'x\ny\n');
  t.like(await trial(readLines('lines.txt'), 'reading'), { code: 1, data: mismatch });
});

test('checkpoint reads a written folder, finished or not', async (t) => {
  const numbers = (bad: number) =>
    Dataset.range(9).map((x) => (x === bad ? Promise.reject(new Error('bad')) : x));
  const args = ['checkpoint', 'written', ...pipeline(() => numbers(-1))];
  await t.throwsAsync(numbers(7).write('written', { shardSize: 3 }));
  t.like((await json(args)).data, {
    written: { finished: false, elements: 6, shards: 2 },
    checkpoints: [{ contents: { position: 6 } }],
    pipeline: { fits: true, hasMore: true },
  });
  await numbers(-1).write('written', { shardSize: 3 });
  t.regex(
    (await millrace(args)).stdout,
    /^A finished job has written 9 elements in 3 shards.*It fits/s,
  );
  t.is((await millrace(['checkpoint', 'written', ...pipeline(() => batches(2))])).code, 1);
  rmSync('written/part-00001.msgpack');
  t.like(await json(args), { code: 1, data: { written: { error: { code: 'ERR_DATA_LOSS' } } } });
});
