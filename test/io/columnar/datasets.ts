import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { dictionary, tableFromArrays, tableToIPC, utf8 } from '@uwdata/flechette';
import test, { type ExecutionContext } from 'ava';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { readArrow, readParquet, type Dataset } from '../../../src/index.ts';
import { readSaving, readSome } from '../../support/resume.ts';
import { createFile } from '../helpers.ts';
import { ARROW, MADE, PARQUET } from './files.ts';

async function restoreEverywhere<T>(t: ExecutionContext, dataset: Dataset<T>): Promise<T[]> {
  const { elements, checkpoints } = await readSaving(dataset, { threads: 0 });
  for (const [position, restore] of checkpoints.entries()) {
    t.deepEqual(await dataset.toArray({ threads: 0, restore }), elements.slice(position));
  }
  return elements;
}

test('row groups and batches restore at every row', async (t) => {
  const parquet = await restoreEverywhere(t, readParquet(`${PARQUET}/nested.parquet`));
  t.is(parquet.length, 12);
  t.deepEqual(await restoreEverywhere(t, readArrow(`${ARROW}/nested.arrow`)), parquet);
});

test('a restore has the dictionaries that were added to and replaced before it', async (t) => {
  const path = `${MADE}/dictionaries.arrows`;
  for (const file of [path, createFile(t, 'a.arrow.gz', gzipSync(readFileSync(path)))]) {
    const records = await restoreEverywhere(t, readArrow(file));
    const words = records.map(({ word }) => word);
    t.deepEqual(words, ['a', 'b', 'c', 'a', 'z', null, 'y']);
  }
});

test('a long row group is shared among threads, and restored in its middle', async (t) => {
  const dataset = readParquet<{ word: string; list: number[] }>(`${MADE}/long.parquet`);
  const expected = Array.from({ length: 70_000 }, (_, i) => ({
    word: `w${Math.floor(i / 9000)}`,
    list: new Array<number>(i % 3).fill(Math.floor(i / 5000)),
  }));
  const iterator = dataset.iterator({ threads: 2 });
  const head = await readSome(iterator, 50_000);
  const restore = iterator.save();
  await iterator.return();
  const tail = await dataset.toArray({ threads: 0, restore });
  t.true(JSON.stringify([...head, ...tail]) === JSON.stringify(expected));
});

async function wordsOnOneThread(dataset: Dataset<{ word: unknown }>): Promise<string> {
  return (await dataset.toArray({ threads: 1 })).map(({ word }) => word).join();
}

test('an uncompressed page outlasts the task that read it', async (t) => {
  const data = Array.from({ length: 100_000 }, (_, i) => `${i}`.padStart(64, 'x'));
  const bytes = parquetWriteBuffer({
    columnData: [{ name: 'word', data, type: 'STRING' }],
    codec: 'UNCOMPRESSED',
    rowGroupSize: data.length,
  });
  const path = createFile(t, 'a.parquet', new Uint8Array(bytes));
  t.true((await wordsOnOneThread(readParquet(path))) === data.join());
});

test('an uncompressed dictionary outlasts the task that read it', async (t) => {
  const word = Array.from({ length: 200_000 }, (_, i) => `${i % 50}`.padStart(64, 'x'));
  const types = { word: dictionary(utf8()) };
  const table = tableFromArrays({ word }, { types, maxBatchRows: 1000 });
  for (const format of ['file', 'stream'] as const) {
    const path = createFile(t, 'a.arrow', tableToIPC(table, { format })!);
    t.true((await wordsOnOneThread(readArrow(path))) === word.join());
  }
});

test('columns become tensors', async (t) => {
  type Row = { ID: bigint; small: number };
  const files = readArrow<Row>(`${ARROW}/flat_zstd.arrows`, { columns: ['ID', 'small'] });
  const [{ ID, small }] = await files.batch(3).toArray({ threads: 2 });
  t.deepEqual(ID.data, BigInt64Array.of(0n, 1n, 2n));
  t.deepEqual(small.data, Float64Array.of(-96, 2, -68));
});

test('columns must be a list of different names', (t) => {
  for (const columns of [[], ['a', 'a'], 'a', [1]]) {
    t.throws(() => readParquet('a.parquet', { columns: columns as string[] }), {
      code: 'ERR_INVALID_ARGUMENT',
      message: /columns/,
    });
  }
});
