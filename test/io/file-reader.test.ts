import { copyFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { pack, unpack } from 'msgpackr';
import { FileReader } from '../../src/io/file-reader.ts';
import { type LinePosition, openLines } from '../../src/io/lines/index.ts';
import { LineParser } from '../../src/io/lines/line-parser.ts';
import { localStorage } from '../../src/io/local-storage.ts';
import type { RecordReader } from '../../src/io/record-reader.ts';
import type { Storage, StoredFile } from '../../src/io/storage.ts';
import { createFile, drain, numberedLines, summarize, toText } from './helpers.ts';

const START: LinePosition = { place: { offset: 0, line: 1 } };

async function positionAfter(path: string, count: number): Promise<LinePosition> {
  const reader = openLines(path, {});
  for (let left = count; left > 0;) left -= (await reader.read(left)).length;
  reader.close();
  return reader.position();
}

/** A line reader whose files, and the offsets it reads them at, can be inspected. */
function openWatched(
  path: string,
  position = START,
): { reader: RecordReader<LinePosition>; files: StoredFile[]; offsets: number[] } {
  const files: StoredFile[] = [];
  const offsets: number[] = [];
  const storage: Storage = {
    async open(name) {
      const file = await localStorage.open(name);
      files.push(file);
      return {
        size: file.size,
        identity: file.identity,
        read(offset, length) {
          offsets.push(offset);
          return file.read(offset, length);
        },
        close: () => file.close(),
      };
    },
  };
  const options = { path, encoding: 'utf-8', maxRecordBytes: Infinity };
  const parser = new LineParser(options, position.place);
  const reader = new FileReader({ storage, path, compression: undefined, parser, position });
  return { reader, files, offsets };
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
  test(`resumes ${name} from every position, as a checkpoint stores it`, async (t) => {
    const path = createFile(t, name, contents);
    const options = { maxRecordBytes: 20 };
    const expected = (await drain(openLines(path, options))).map(summarize);
    t.true(expected.length > 10);
    const reader = openLines(path, options);
    for (let index = 0; index <= expected.length + 1; index += 1) {
      const position = unpack(pack(structuredClone(reader.position()))) as LinePosition;
      const resumed = openLines(path, options, position);
      t.deepEqual(resumed.position(), reader.position());
      t.deepEqual((await drain(resumed)).map(summarize), expected.slice(index));
      await reader.read(1);
    }
  });
}

test('resumes deep in a compressed file', async (t) => {
  const lines = numberedLines(30_000);
  const path = createFile(t, 'a.gz', gzipSync(toText(lines)));
  const position = await positionAfter(path, 29_990);
  t.deepEqual(await drain(openLines(path, {}, position)), lines.slice(29_990));
});

test('resuming an uncompressed file seeks', async (t) => {
  const lines = numberedLines(30_000);
  const path = createFile(t, 'a.txt', toText(lines));
  const { reader, offsets } = openWatched(path, await positionAfter(path, 29_990));
  t.deepEqual(await drain(reader), lines.slice(29_990));
  t.deepEqual(offsets, [Buffer.byteLength(toText(lines.slice(0, 29_990)))]);
});

test('a pending read has not moved the position', async (t) => {
  const reader = openLines(createFile(t, 'a.txt', 'a\nb\n'), {});
  const pending = reader.read(1);
  const before = reader.position();
  await pending;
  t.deepEqual(before, START);
  t.deepEqual(reader.position().place, { offset: 2, line: 2 });
  reader.close();
});

test('overlapping reads share the file and keep their order', async (t) => {
  const { reader, files } = openWatched(createFile(t, 'a.txt', 'a\nb\n'));
  const reads = [1, 2, 3].map(async () => reader.read(1));
  t.deepEqual(await Promise.all(reads), [['a'], ['b'], []]);
  t.is(files.length, 1);
});

test('resumes in a copy with other times', async (t) => {
  const path = createFile(t, 'a.txt', 'a\nb\n');
  const position = await positionAfter(path, 1);
  copyFileSync(path, `${path}.copy`);
  utimesSync(`${path}.copy`, 1, 1);
  t.deepEqual(await drain(openLines(`${path}.copy`, {}, position)), ['b']);
});

const SMALL = toText(numberedLines(30_000));
const LARGE = SMALL.repeat(4);

for (const [name, before, after] of [
  ['grown', SMALL, `${SMALL}more\n`],
  ['shrunk', SMALL, SMALL.slice(0, 100)],
  ['changed by one byte', SMALL, SMALL.replace('\n15000 ', '\n15001 ')],
  ['changed in the last byte of many', LARGE, `${LARGE.slice(0, -1)}!`],
  ['gone', SMALL, undefined],
] as const) {
  test(`refuses to resume in a file that has ${name}`, async (t) => {
    const path = createFile(t, 'a.txt', before);
    const position = await positionAfter(path, 1);
    if (after === undefined) rmSync(path);
    else writeFileSync(path, after);
    const { reader, files } = openWatched(path, position);
    const refusal = { code: 'ERR_CHECKPOINT_MISMATCH', message: /a\.txt/ };
    await t.throwsAsync(drain(reader), refusal);
    await t.throwsAsync(drain(reader), refusal);
    for (const file of files) await t.throwsAsync(file.read(0, 1), { code: 'EBADF' });
  });
}

test('does not repeat the failure of a missing file after resuming', async (t) => {
  const path = `${createFile(t, 'a.txt', '')}.missing`;
  t.deepEqual(await drain(openLines(path, {}, await positionAfter(path, 1))), []);
});

test('opens nothing before the first read, or after close', async (t) => {
  const { reader, files } = openWatched(createFile(t, 'a.txt', 'a\n'));
  reader.close();
  t.deepEqual(await reader.read(1), []);
  t.deepEqual(files, []);
});

for (const [name, contents] of Object.entries({ 'a.txt': SMALL, 'a.gz': gzipSync(SMALL) })) {
  test(`closing ${name} during any read frees it and keeps the position`, async (t) => {
    const path = createFile(t, name, contents);
    for (const blocks of [0, 1, 2]) {
      const { reader, files } = openWatched(path);
      for (let index = 0; index < blocks; index += 1) await reader.read(Infinity);
      const position = reader.position();
      const pending = reader.read(1);
      reader.close();
      reader.close();
      t.deepEqual(await pending, []);
      t.is(reader.position(), position);
      await t.throwsAsync(files[0].read(0, 1), { code: 'EBADF' });
    }
  });

  test(`${name} is read only a little ahead, and freed at its end`, async (t) => {
    const { reader, files, offsets } = openWatched(createFile(t, name, contents));
    await reader.read(1);
    t.true(offsets.length <= 2);
    await drain(reader);
    await t.throwsAsync(files[0].read(0, 1), { code: 'EBADF' });
  });
}
