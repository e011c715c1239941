import {
  appendFileSync,
  copyFileSync,
  renameSync,
  rmSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { Dataset, readLines, type IteratorOptions } from '../../src/index.ts';
import { localStorage } from '../../src/io/local-storage.ts';
import { leaks } from '../support/operator-leaks.ts';
import { readSaving, readSome } from '../support/resume.ts';
import { createFile, createTree, numberedLines, summarize, toText } from './helpers.ts';

const LINES = numberedLines(30_000);
const SMALL = toText(LINES);
const LARGE = SMALL.repeat(4);
const HERE = { threads: 0 };

async function savedAfter(dataset: Dataset<unknown>, count: number) {
  const iterator = dataset.iterator(HERE);
  await readSome(iterator, count);
  await iterator.return();
  return iterator.save();
}

/** The elements, with each failure in its place. */
async function withFailures(dataset: Dataset<unknown>, options: IteratorOptions) {
  const all: unknown[] = [];
  const tolerant = dataset.ignoreErrors({ onError: (error) => all.push(summarize(error)) });
  for await (const chunk of tolerant.iterator(options).chunks()) all.push(...chunk);
  return all;
}

/** The number of bytes that `run` reads on this thread. */
async function bytesRead(run: () => Promise<unknown>) {
  const open = localStorage.open.bind(localStorage);
  let total = 0;
  localStorage.open = async (path, stamp) => {
    const file = await open(path, stamp);
    const read = file.read.bind(file);
    return Object.assign(file, {
      read: (at: number, size: number) => ((total += size), read(at, size)),
    });
  };
  await run().finally(() => (localStorage.open = open));
  return total;
}

const AWKWARD = Buffer.concat([
  Buffer.from('\uFEFFone\r\n\r\nthis line is too long\rдва\n'),
  Buffer.of(0xff, 0x0a),
  Buffer.from(toText(numberedLines(12))),
]);

for (const [name, contents] of Object.entries({
  'plain.txt': AWKWARD,
  'whole.gz': gzipSync(AWKWARD),
  'cut.gz': gzipSync(AWKWARD).subarray(0, -20),
})) {
  test.serial(`resumes ${name} from every position`, async (t) => {
    const lines = readLines(createFile(t, name, contents), { maxRecordBytes: 20 }).ignoreErrors();
    const { elements, checkpoints } = await readSaving(lines, HERE);
    t.true(elements.length > 8);
    for (const [index, restore] of checkpoints.entries()) {
      t.deepEqual(await lines.toArray({ restore, ...HERE }), elements.slice(index));
    }
  });
}

test.serial('threads that share a file give the lines and failures of one reader', async (t) => {
  const pieces = LINES.map((line, i) => {
    if (i % 7000 === 6999) return Buffer.from(`${'x'.repeat(i * 10)}\r\n`);
    return Buffer.from(line + ['\n', '\r\n', '\r'][i % 3], i % 4001 === 0 ? 'utf16le' : 'utf8');
  });
  const lines = readLines(createFile(t, 'a.txt', Buffer.concat(pieces)), { maxRecordBytes: 1e5 });
  const expected = await withFailures(lines, { threads: 0, memoryBudget: 1 });
  t.is(expected.filter((line) => typeof line !== 'string').length, 3);
  for (const memoryBudget of [1e6, 1e9]) {
    t.deepEqual(await withFailures(lines, { threads: 2, memoryBudget }), expected);
  }
});

test.serial('resumes deep in a compressed file', async (t) => {
  const lines = readLines(createFile(t, 'a.gz', gzipSync(SMALL)));
  const restore = await savedAfter(lines, 29_990);
  t.deepEqual(await lines.toArray({ restore, threads: 2 }), LINES.slice(29_990));
});

test.serial('resuming an uncompressed file seeks', async (t) => {
  const lines = readLines(createFile(t, 'a.txt', LARGE));
  const restore = await savedAfter(lines, 119_990);
  const read = await bytesRead(async () => {
    t.deepEqual(await lines.toArray({ restore, ...HERE }), LINES.slice(29_990));
  });
  t.true(read > 0 && read < LARGE.length / 5, `${read} bytes`);
});

for (const [name, contents] of Object.entries({ 'a.txt': LARGE, 'a.gz': gzipSync(LARGE) })) {
  test.serial(`${name} is read only a little ahead, and freed when the reader stops`, async (t) => {
    const lines = readLines(createFile(t, name, contents));
    const read = await bytesRead(() => lines.take(10_000).toArray({ ...HERE, memoryBudget: 1e6 }));
    t.true(read < contents.length / 2, `${read} bytes`);
    t.deepEqual(await lines.take(10_000).toArray({ threads: 2 }), LINES.slice(0, 10_000));
    t.deepEqual(await leaks(), []);
  });
}

test.serial('resumes in a copy with other times', async (t) => {
  const path = createFile(t, 'a.txt', 'a\nb\n');
  const restore = await savedAfter(readLines(path), 1);
  copyFileSync(path, `${path}.copy`);
  utimesSync(`${path}.copy`, 1, 1);
  renameSync(`${path}.copy`, path);
  t.deepEqual(await readLines(path).toArray({ restore, ...HERE }), ['b']);
});

for (const [name, before, after] of [
  ['grown', SMALL, `${SMALL}more\n`],
  ['shrunk', SMALL, SMALL.slice(0, 100)],
  ['changed by one byte', SMALL, SMALL.replace('\n15000 ', '\n15001 ')],
  ['changed in the last byte of many', LARGE, `${LARGE.slice(0, -1)}!`],
  ['gone', SMALL, undefined],
] as const) {
  test.serial(`refuses to resume in a file that has ${name}`, async (t) => {
    const path = createFile(t, 'a.txt', before);
    const lines = readLines(Dataset.of(path)).ignoreErrors();
    const restore = await savedAfter(lines, 1);
    if (after === undefined) rmSync(path);
    else writeFileSync(path, after);
    const refusal = { code: 'ERR_CHECKPOINT_MISMATCH', message: /a\.txt/ };
    await t.throwsAsync(lines.toArray({ restore, ...HERE }), refusal);
  });
}

test.serial('what is appended during a pass is left for the next', async (t) => {
  const path = createFile(t, 'a.txt', LARGE);
  const iterator = readLines(path).iterator({ ...HERE, memoryBudget: 1 });
  await iterator.next();
  appendFileSync(path, 'more\n');
  t.is((await readSome(iterator, Infinity)).at(-1), LINES.at(-1));
});

for (const [name, change] of Object.entries({
  shrinks: (path: string) => truncateSync(path, 500_000),
  'is rewritten': (path: string) => writeFileSync(path, LARGE.toUpperCase()),
})) {
  test.serial(`a file that ${name} during a pass fails after its good lines`, async (t) => {
    const path = createFile(t, 'a.txt', LARGE);
    const seen: string[] = [];
    const reading = async () => {
      for await (const line of readLines(path).iterator({ ...HERE, memoryBudget: 1 })) {
        if (seen.push(line) === 1) change(path);
      }
    };
    await t.throwsAsync(reading, { code: 'ERR_DATA_LOSS', message: /while it was being read/ });
    t.deepEqual(seen, LINES.slice(0, seen.length));
  });
}

test.serial('a line with no end is refused at the default limit', async (t) => {
  const path = createFile(t, 'a.txt', '');
  truncateSync(path, 2 ** 33);
  const refusal = { code: 'ERR_LIMIT', message: /line 1 .*longer than 67108864 bytes/ };
  await t.throwsAsync(readLines(path).toArray(HERE), refusal);
});

test('a listing that fails is named after its reader', async (t) => {
  const cwd = createTree(t);
  const read = (options: object) => readLines('*', { cwd, ...options }).toArray({ threads: 0 });
  await t.throwsAsync(read({}), { message: /^readLines #2 \(files\): No file/ });
  await t.throwsAsync(read({ name: 'logs' }), { message: /^logs \(files\): No file/ });
});
