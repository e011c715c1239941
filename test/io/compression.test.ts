import zlib, { deflateSync, gzipSync } from 'node:zlib';
import test from 'ava';
import { compressionOf } from '../../src/io/compression.ts';
import { BLOCK_BYTES } from '../../src/io/storage.ts';
import { createFile, failureOf, numberedLines, readAll, toText } from './helpers.ts';

// Both come from the zstd program: three blocks with a checksum, and one small block without.
const ZSTD_LONG = Buffer.from(
  'KLUv/QRYlAAAUG1pbGwgcmFjZQoBAPP/zQsSTAAACGwBAPz/ORACTQAACCABANwTHQgBVHVSCQ==',
  'base64',
);
const ZSTD_LONG_LINES = Array.from({ length: 30_000 }, () => 'mill race');
const ZSTD_SHORT = Buffer.from('KLUv/SAEIQAAYQpiCg==', 'base64');
const ZSTD_SKIPPABLE = Buffer.from('5e2a4d1802000000abcd', 'hex');

const SHORT = { gz: gzipSync('a\nb\n'), zz: deflateSync('a\nb\n'), zst: ZSTD_SHORT };

test('the extension gives the compression, in any letter case', async (t) => {
  const files = { ...SHORT, GZ: SHORT.gz, Gzip: SHORT.gz, zlib: SHORT.zz, ZSTD: SHORT.zst };
  for (const [extension, contents] of Object.entries(files)) {
    t.deepEqual(await readAll(createFile(t, `a.txt.${extension}`, contents)), ['a', 'b']);
  }
});

test('the option overrides the extension', async (t) => {
  t.deepEqual(await readAll(createFile(t, 'a', SHORT.gz), { compression: 'gzip' }), ['a', 'b']);
  t.deepEqual(await readAll(createFile(t, 'a.gz', 'a\n'), { compression: 'none' }), ['a']);
});

test('reads every gzip member, also when one ends with a block, and allows padding', async (t) => {
  const overhead = gzipSync('x'.repeat(100_000), { level: 0 }).length - 100_000;
  for (const slack of [-5, -1, 0, 1, 5]) {
    const line = 'x'.repeat(BLOCK_BYTES - overhead + slack);
    const contents = Buffer.concat([gzipSync(line, { level: 0 }), SHORT.gz, Buffer.alloc(9)]);
    t.deepEqual(await readAll(createFile(t, 'a.gz', contents)), [`${line}a`, 'b']);
  }
});

test('reads every zstd frame', async (t) => {
  const frames = [ZSTD_SKIPPABLE, ZSTD_SHORT, ZSTD_LONG, ZSTD_SKIPPABLE, ZSTD_SHORT];
  const records = await readAll(createFile(t, 'a.zst', Buffer.concat(frames)));
  t.deepEqual(records, ['a', 'b', ...ZSTD_LONG_LINES, 'a', 'b']);
});

for (const [extension, contents] of Object.entries(SHORT)) {
  test(`every truncation of a .${extension} file is reported`, async (t) => {
    for (let length = 0; length < contents.length; length += 1) {
      const records = await readAll(createFile(t, `a.${extension}`, contents.subarray(0, length)));
      t.regex(failureOf(records.pop()).message, /is cut short/);
      t.deepEqual(records, ['a', 'b'].slice(0, records.length));
    }
  });

  test(`a .${extension} file that is not compressed names the option`, async (t) => {
    const records = await readAll(createFile(t, `a.${extension}`, 'plain text\n'));
    t.is(records.length, 1);
    t.regex(failureOf(records[0]).message, /not valid.*compression option/);
  });

  test(`data after the end of a .${extension} stream is reported`, async (t) => {
    const joined = Buffer.concat([contents, Buffer.from('\0more text\n')]);
    const records = await readAll(createFile(t, `a.${extension}`, joined));
    t.is(failureOf(records.pop()).code, 'ERR_DATA_LOSS');
    t.deepEqual(records, ['a', 'b']);
  });
}

test('all the lines before a cut come before its failure', async (t) => {
  const lines = numberedLines(40_000);
  const records = await readAll(createFile(t, 'a.gz', gzipSync(toText(lines)).subarray(0, -8)));
  t.like(failureOf(records.pop()), { code: 'ERR_DATA_LOSS', source: { line: 40_001 } });
  t.deepEqual(records, lines);
});

test('a cut zstd file gives the lines of its whole blocks', async (t) => {
  const records = await readAll(createFile(t, 'a.zst', ZSTD_LONG.subarray(0, -1)));
  t.regex(failureOf(records.pop()).message, /zstd data is cut short/);
  t.deepEqual(records, ZSTD_LONG_LINES.slice(0, Math.floor((2 * 128 * 1024) / 10)));
});

test('a wrong gzip checksum is reported', async (t) => {
  const contents = Buffer.from(SHORT.gz);
  contents[contents.length - 8] ^= 1;
  const records = await readAll(createFile(t, 'a.gz', contents));
  t.regex(failureOf(records.pop()).message, /incorrect data check/);
});

test('a zstd frame that needs a huge window or a dictionary is refused', async (t) => {
  for (const [frame, code] of [
    ['28b52ffd00a8010000', 'ERR_LIMIT'],
    ['28b52ffda000000040010000', 'ERR_LIMIT'],
    ['28b52ffd010007010000', 'ERR_UNSUPPORTED'],
  ]) {
    const [record] = await readAll(createFile(t, 'a.zst', Buffer.from(frame, 'hex')));
    t.is<string, string>(failureOf(record).code, code);
  }
});

test('a window that the decoder in JavaScript would get wrong is refused', async (t) => {
  // A window of 128 MiB and one block of text: with no size, and with a size of 100 MiB.
  const read = (header: string) =>
    readAll(createFile(t, 'a.zst', Buffer.from(`28b52ffd${header}210000610a620a`, 'hex')));
  t.deepEqual(await read('0088'), ['a', 'b']);
  const { code } = failureOf((await read('808800004006')).pop());
  t.is(code, 'createZstdDecompress' in zlib ? 'ERR_DATA_LOSS' : 'ERR_LIMIT');
});

test('the short extensions of tar archives show their compression', (t) => {
  t.deepEqual(['a.tgz', 'a.TZST', 'a.tar'].map(compressionOf), ['gzip', 'zstd', 'none']);
});
