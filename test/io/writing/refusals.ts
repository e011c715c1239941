import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext, type ThrowsExpectation } from 'ava';
import { Dataset, readLines, type WriteOptions } from '../../../src/index.ts';
import { createTree } from '../helpers.ts';
import { HERE, interrupt, snapshot, written } from './helpers.ts';
import { job } from './jobs.ts';

const options = { ...HERE, seed: 1, shardSize: 10 };

async function refuses(
  t: ExecutionContext,
  folder: string,
  expected: ThrowsExpectation<ErrorConstructor>,
  changes: WriteOptions = {},
  dataset: Dataset<unknown> = job(30),
): Promise<void> {
  const before = snapshot(folder);
  await t.throwsAsync(dataset.write(folder, { ...options, ...changes }), expected);
  t.deepEqual(snapshot(folder), before);
}

for (const [state, shards] of [
  ['unfinished', 2],
  ['finished', Infinity],
] as const) {
  test(`write: refuses another job in a folder that is ${state}`, async (t) => {
    const folder = createTree(t);
    await interrupt(job(30), folder, shards, options);
    const other = (message: RegExp) => ({ code: 'ERR_CHECKPOINT_MISMATCH', message });
    await refuses(t, folder, other(/another job: range #1 has other arguments/), {}, job(31));
    await refuses(t, folder, other(/this is range\./), {}, Dataset.range(30));
    await refuses(t, folder, other(/format is 'msgpack'.*'jsonl'/), { format: 'jsonl' });
    await refuses(t, folder, other(/shardSize is 10.* 5/), { shardSize: 5 });
    await refuses(t, folder, other(/compression is 'none'.*'gzip'/), { compression: 'gzip' });
    await refuses(t, folder, other(/another seed/), { seed: 2 });
    await refuses(t, folder, other(/epoch is 0/), { epoch: 1 });
  });

  test(`write: refuses a folder that is ${state} and damaged`, async (t) => {
    const folder = createTree(t);
    await interrupt(job(30), folder, shards, options);
    const [shard, manifest] = [join(folder, 'part-00001.msgpack'), join(folder, 'manifest.json')];
    appendFileSync(shard, 'x');
    await refuses(t, folder, {
      code: 'ERR_DATA_LOSS',
      message: /00001.msgpack has \d+ bytes, but/,
    });
    rmSync(shard);
    await refuses(t, folder, { code: 'ERR_DATA_LOSS', message: /00001.msgpack is missing/ });
    const text = readFileSync(manifest, 'utf8');
    writeFileSync(manifest, text.replace('"version": 1', '"version": 2'));
    await refuses(t, folder, { code: 'ERR_UNSUPPORTED', message: /version 2.*Upgrade/ });
    writeFileSync(manifest, text.slice(0, 100));
    await refuses(t, folder, { code: 'ERR_DATA_LOSS', message: /manifest.json is damaged/ });
  });
}

test('write: refuses a folder with other files, but not with litter', async (t) => {
  for (const name of [
    'notes.txt',
    'manifest.json',
    'rejects.jsonl',
    'part-00000.msgpack',
    '.env',
  ]) {
    const message = new RegExp(`other files.*${name}`);
    await refuses(t, createTree(t, [name]), { code: 'ERR_INVALID_ARGUMENT', message });
  }
  t.is((await job(3).write(createTree(t, ['.DS_Store', '.gitkeep']), options)).elements, 3);
});

test('write: refuses an endless dataset and bad options before it makes the folder', async (t) => {
  const folder = join(createTree(t), 'out');
  const invalid = (message: RegExp) => ({ code: 'ERR_INVALID_ARGUMENT', message });
  await t.throwsAsync(Dataset.range(3).repeat().write(folder), invalid(/no end/));
  await t.throwsAsync(Dataset.range(3).write(''), invalid(/path of a folder/));
  const bad = {
    format: 'csv',
    shardSize: 0,
    compression: 'lz4',
    onProgress: 1,
    threads: -1,
    restore: 1,
  };
  for (const [name, value] of Object.entries(bad)) {
    await t.throwsAsync(
      Dataset.range(3).write(folder, { [name]: value }),
      invalid(new RegExp(name)),
    );
  }
  const zlib = Dataset.range(0).write(folder, { format: 'parquet', compression: 'zlib' });
  await t.throwsAsync(zlib, invalid(/compression for parquet .*'zlib'/));
  t.false(existsSync(folder));
});

test('write: a job that fails before its first shard removes the folders that it made', async (t) => {
  const parent = createTree(t);
  const folder = join(parent, 'new', 'out');
  await t.throwsAsync(readLines(join(parent, 'typo')).write(folder, HERE));
  await t.throwsAsync(Dataset.of(NaN).write(folder, { ...HERE, format: 'jsonl' }));
  await t.throwsAsync(Dataset.of(NaN).write(parent, { ...HERE, format: 'jsonl' }));
  t.deepEqual(readdirSync(parent), []);
});

test('write: a finished job says when its input files have changed', async (t) => {
  const inputs = createTree(t);
  const lines = readLines('*.txt', { cwd: inputs });
  const changed = { code: 'ERR_CHECKPOINT_MISMATCH', message: /input files have been added/ };
  writeFileSync(join(inputs, 'a.txt'), 'one\n');
  const folder = await written(t, lines, options);
  writeFileSync(join(inputs, 'a.txt'), 'two\n');
  await refuses(t, folder, changed, {}, lines);
  writeFileSync(join(inputs, 'a.txt'), 'one\n');
  t.deepEqual(await lines.write(folder, options), { elements: 1, shards: 1 });
  writeFileSync(join(inputs, 'b.txt'), '');
  await refuses(t, folder, changed, {}, lines);
});

test('write: refuses a file in place of the folder', async (t) => {
  const file = join(createTree(t, ['out.jsonl']), 'out.jsonl');
  for (const path of [file, join(file, 'inner')]) {
    const expected = { code: 'ERR_INVALID_ARGUMENT', message: /a file is in the way/ };
    await t.throwsAsync(job(3).write(path, options), expected);
  }
});
