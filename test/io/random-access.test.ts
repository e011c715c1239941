import { appendFileSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import test, { type ExecutionContext } from 'ava';
import {
  Dataset,
  readCsv,
  readFixedLength,
  readJsonLines,
  readLines,
  readNpy,
  readParquet,
  readTFRecords,
  readWebDataset,
  type MillraceError,
} from '../../src/index.ts';
import { linesFormat } from '../../src/io/lines/format.ts';
import { localStorage } from '../../src/io/local-storage.ts';
import { readJoined } from '../../src/io/storage.ts';
import { frame } from '../../src/io/tfrecord/frame.ts';
import { identity, trim } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';
import { createFile, createTree } from './helpers.ts';

const seed = 3;
const numbers = (length: number, start = 0) => Array.from({ length }, (_, i) => start + i);
const text = (i: number) => `${i} ${'é'.repeat(i % 90)}`;

/** The elements, with each failure's code and source in its place. */
async function outcomes(dataset: Dataset<unknown>, threads: number): Promise<unknown[]> {
  const all: unknown[] = [];
  const onError = ({ code, source }: MillraceError) => all.push({ code, source });
  for await (const element of dataset.ignoreErrors({ onError }).iterator({ threads, epoch: 0 })) {
    all.push(element);
  }
  return all;
}

/** A reader gives what an array of its records would, and resumes. */
async function checkShuffled(t: ExecutionContext, reader: Dataset<unknown>, least = 1) {
  const written = await outcomes(reader, 0);
  t.true(written.length >= least);
  const order = await Dataset.range(written.length).globalShuffle({ seed }).toArray();
  const expected = order.map((i) => written[i]);
  const shuffled = reader.globalShuffle({ seed });
  t.deepEqual(await outcomes(shuffled, 2), expected);
  const sound = shuffled.ignoreErrors();
  const iterator = sound.iterator({ threads: 0, epoch: 0, memoryBudget: 20_000 });
  const start = await readSome(iterator, Math.min(100, written.length >> 1));
  const restore = iterator.save();
  await iterator.return();
  const values = expected.filter((each) => !(each as MillraceError)?.code);
  t.deepEqual([...start, ...(await sound.toArray({ restore }))], values);
}

test('lines of several files, with an empty one, long lines and a bad one', async (t) => {
  const cwd = createTree(t, ['b.txt']);
  writeFileSync(join(cwd, 'a.txt'), `\uFEFF${numbers(3000).map(text).join('\r\n')}`);
  writeFileSync(join(cwd, 'c.txt'), `one\n\n${'x'.repeat(300_000)}\n${'y'.repeat(20_000)}\ntwo\r`);
  appendFileSync(join(cwd, 'c.txt'), Buffer.from('\xff\nend\n', 'latin1'));
  await checkShuffled(t, readLines('*.txt', { cwd, maxRecordBytes: 100_000 }), 3007);
});

test('JSON Lines, with blank lines and a bad one', async (t) => {
  const lines = numbers(3000).map((id) => JSON.stringify({ id, text: text(id) }));
  lines.splice(2000, 0, '', '{oops', ' ');
  await checkShuffled(t, readJsonLines(createFile(t, 'a.jsonl', lines.join('\n'))), 3001);
});

test('CSV, with quoted line breaks and a bad row', async (t) => {
  const rows = numbers(3000).map((id) => `${id === 7 ? 'x' : id},"${text(id)}\n,""${id}"""\n`);
  const path = createFile(t, 'a.csv', `id,text\n${rows.join('\n')}`);
  await checkShuffled(t, readCsv(path, { columns: { id: 'int32', text: 'string' } }), 3000);
});

test('TFRecords, with a bad checksum, a cut end and a missing file', async (t) => {
  const bytes = frame(numbers(3000).map((i) => Buffer.from(text(i))));
  bytes[13] ^= 1;
  const path = createFile(t, 'a.tfrecord', bytes.subarray(0, -2));
  await checkShuffled(t, readTFRecords(Dataset.from([path, `${path}.none`, path])), 6001);
});

test('fixed-length records', async (t) => {
  const path = createFile(
    t,
    'a.bin',
    `HH${numbers(600)
      .map((i) => `${i}`.padEnd(500))
      .join('')}F`,
  );
  const layout = { recordBytes: 500, headerBytes: 2, footerBytes: 1 };
  await checkShuffled(t, readFixedLength([path, path], layout), 1200);
});

test('every kind of npy file', async (t) => {
  const folder = 'test/fixtures/formats/npy';
  const paths = readdirSync(folder).filter((name) => name.endsWith('.npy'));
  await checkShuffled(t, readNpy(paths, { cwd: folder }), paths.length);
});

const elements = {
  msgpack: (id: number) => ({ id, text: text(id) }),
  jsonl: (id: number) => ({ id, text: text(id) }),
  parquet: (id: number) => ({ id, text: text(id) }),
  tfrecord: (id: number) => Buffer.from(text(id)),
  webdataset: (id: number) => ({ __key__: `${id}`, txt: Buffer.from(text(id)) }),
};

for (const format of Object.keys(elements) as (keyof typeof elements)[]) {
  test(`a folder that was written as ${format}`, async (t) => {
    const folder = createTree(t);
    await Dataset.range(700)
      .map<unknown>(elements[format])
      .write(folder, { format, shardSize: 300 });
    await checkShuffled(t, Dataset.load(folder), 700);
  });
}

test('selections, kernels, batches, buffers and shards go with a shuffled reader', async (t) => {
  const lines = numbers(2000).map(text);
  const path = createFile(t, 'a.txt', lines.join('\n'));
  const pipeline = (source: Dataset<unknown>) =>
    source.skip(5).map(identity).shard(2, 1).globalShuffle({ seed }).shuffle(50, { seed }).batch(7);
  const shard = { count: 3, index: 1, policy: 'data' } as const;
  const expected = await pipeline(Dataset.from(lines)).toArray({ shard });
  const iterator = pipeline(readLines(path)).iterator({ shard });
  const start = await readSome(iterator, 20);
  const rest = await pipeline(readLines(path)).toArray({ shard, restore: iterator.save() });
  await iterator.return();
  t.deepEqual([...start, ...rest], expected);
  const direct = (source: Dataset<unknown>) =>
    source.globalShuffle({ seed }).batch(7).toArray({ shard });
  t.deepEqual(await direct(readLines(path)), await direct(Dataset.from(lines)));
  t.is(await readLines(path).globalShuffle().count(), 2000);
});

test('a list of files is shuffled as paths', async (t) => {
  const files = Dataset.listFiles('*', { cwd: createTree(t, numbers(20).map(String)) });
  await checkShuffled(t, files, 20);
});

test('a later pass sees a file that has changed, and a restore refuses it by name', async (t) => {
  const cwd = createTree(t);
  for (const name of 'abc') writeFileSync(join(cwd, name), `${name}1\n${name}2\n`);
  const dataset = readLines('*', { cwd, cycleLength: 2 }).globalShuffle();
  const iterator = dataset.iterator();
  await iterator.next();
  const restore = iterator.save();
  await iterator.return();
  writeFileSync(join(cwd, 'b'), 'b12\nb\n');
  await t.throwsAsync(dataset.toArray({ restore }), {
    code: 'ERR_CHECKPOINT_MISMATCH',
    message: new RegExp(`${join(cwd, 'b')} has changed`),
  });
  t.deepEqual((await dataset.toArray()).toSorted(), ['a1', 'a2', 'b', 'b12', 'c1', 'c2']);
});

test.serial('an abort stops the indexing on the calling thread', async (t) => {
  const [path, twin] = ['a', 'b'].map((name) =>
    createFile(t, name, `${text(89)}\n`.repeat(40_000)),
  );
  const stop = new AbortController();
  const open = localStorage.open.bind(localStorage);
  t.teardown(() => void (localStorage.open = open));
  let late = 0;
  let opened = 0;
  localStorage.open = (file, known) => {
    if (file === path && stop.signal.aborted) late++;
    if (file === path && ++opened === 2) stop.abort();
    return open(file, known);
  };
  const count = (file: string, signal?: AbortSignal) =>
    readLines(file).globalShuffle().count({ threads: 0, signal });
  await t.throwsAsync(count(path, stop.signal), { any: true, name: 'AbortError' });
  // Indexing that went on would have as long as this to show itself.
  t.is(await count(twin), 40_000);
  t.is(late, 0);
});

test("a host's records may lie further apart than a window is wide", async (t) => {
  const bytes = new Uint8Array(2_200_000).map((_, i) => i % 251);
  const shard = { count: bytes.length - 1, index: 0, policy: 'data' } as const;
  const records = readFixedLength(createFile(t, 'a', bytes), { recordBytes: 1 });
  const found = await records.globalShuffle({ seed }).toArray({ threads: 0, shard });
  const places = Dataset.range(bytes.length).globalShuffle({ seed }).shard(shard.count, 0);
  t.deepEqual(found, await places.map((place) => Buffer.of(place % 251)).toArray());
});

test('what cannot seek is refused with what to use', async (t) => {
  const code = 'ERR_UNSUPPORTED';
  const path = createFile(t, 'a.txt.gz', gzipSync(readFileSync('package.json')));
  await t.throwsAsync(readLines(path).globalShuffle().ignoreErrors().toArray(), {
    code,
    message: /a.txt.gz: it is compressed.*shuffle\(bufferSize\)/,
  });
  t.throws(() => readParquet('a').globalShuffle(), { code, message: /Use shuffle\(bufferSize\)/ });
  t.throws(() => readLines('*', { cycleLength: 2 }).take(5).globalShuffle(), {
    code,
    message: /take #3 counts the records of readLines #2.*Leave out cycleLength/,
  });
  t.throws(() => readLines(Dataset.of('a').repeat()).globalShuffle(), {
    code,
    message: /no last file/,
  });
});

test('a kernel may make the paths of a reader', async (t) => {
  const lines = numbers(4000).map(text);
  const reader = readLines(Dataset.of(` ${createFile(t, 'a.txt', lines.join('\n'))} `).map(trim));
  t.deepEqual(await reader.toArray({ threads: 2 }), lines);
  await checkShuffled(t, reader, 4000);
});

test('records that would run together once the gaps are closed keep their own bytes', async (t) => {
  const lines = numbers(4000).map((i) => ['a\r', `${i}\n`, '\n', '\r\n'][i % 4]);
  await checkShuffled(t, readLines(createFile(t, 'a.txt', lines.join(''))), 4000);
  const folder = createTree(t);
  await Dataset.range(400)
    .map((i) => ({ __key__: `${i % 2}`, [i % 3 === 0 ? 'a' : 'b']: `${i}` }))
    .write(folder, { format: 'webdataset' });
  await checkShuffled(t, Dataset.load(folder), 400);
});

test('a refused record that is also cut short fails alone', async (t) => {
  const folder = createTree(t);
  await Dataset.range(20)
    .map((i) => ({ txt: 'x'.repeat(i === 19 ? 5000 : i) }))
    .write(folder, { format: 'webdataset' });
  const cut = readFileSync(join(folder, 'part-00000.tar')).subarray(0, -4096);
  await checkShuffled(t, readWebDataset(createFile(t, 'a.tar', cut), { maxRecordBytes: 100 }), 20);
});

test.serial('scattered records are parsed many at a time', async (t) => {
  const path = createFile(t, 'a.txt', numbers(3000).map(text).join('\n'));
  const read = linesFormat.read.bind(linesFormat);
  t.teardown(() => void (linesFormat.read = read));
  let parses = 0;
  linesFormat.read = (...span) => {
    parses++;
    return read(...span);
  };
  const dataset = readLines(path).globalShuffle({ seed }).take(60);
  t.is((await dataset.toArray({ threads: 0 })).length, 60);
  t.true(parses > 0 && parses < 15, `${parses} parses`);
});

test.serial('ranges are read whole from a slow disk too, and not past the end', async (t) => {
  const path = createFile(t, 'a', '0123456789');
  const file = await localStorage.open(path);
  let now = 0;
  performance.now = () => (now += 3);
  t.teardown(() => Reflect.deleteProperty(performance, 'now'));
  t.teardown(() => file.close());
  const ranges = { starts: [1, 4, 8], ends: [3, 5, 10] };
  t.is(String(await readJoined(file, ranges)), '12489');
  writeFileSync(path, '01');
  await t.throwsAsync(readJoined(file, ranges), { message: /became shorter/ });
});
