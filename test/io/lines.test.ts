import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import test from 'ava';
import { linesFormat, type LineOptions } from '../../src/io/lines/format.ts';
import { BLOCK_BYTES } from '../../src/io/storage.ts';
import { createFile, createTree, failureOf, readAll, summarize } from './helpers.ts';

const CASES: [name: string, contents: string | Buffer, lines: unknown[], options?: LineOptions][] =
  [
    ['an empty file', '', []],
    ['only a byte order mark', '\uFEFF', []],
    ['only a line end', '\n', ['']],
    ['blank lines', '\na\n\n \t\n\n', ['', 'a', '', ' \t', '']],
    ['mixed line ends', 'a\r\nb\rc\n\r\rd', ['a', 'b', 'c', '', '', 'd']],
    ['separators that end no line', 'a\u2028b\u0085c\v\f\0\n', ['a\u2028b\u0085c\v\f\0']],
    ['a byte order mark, dropped only at the start', '\uFEFFa\n\uFEFFb', ['a', '\uFEFFb']],
    ['UTF-16', Buffer.from('\uFEFF水\r\n🌊', 'utf16le'), ['水', '🌊'], { encoding: 'utf16le' }],
    [
      'big-endian UTF-16',
      Buffer.from('\uFEFF水\r\n🌊', 'utf16le').swap16(),
      ['水', '🌊'],
      { encoding: 'UTF-16BE' },
    ],
    ['Windows-1252', Buffer.from('800ae90a9394', 'hex'), ['€', 'é', '“”'], { encoding: 'cp1252' }],
    [
      'bytes',
      Buffer.from('efbbbfff0d0a0a00', 'hex'),
      [Buffer.of(0xff), Buffer.of(), Buffer.of(0)],
      { encoding: 'bytes' },
    ],
  ];

for (const [name, contents, lines, options] of CASES) {
  test(`reads ${name}`, async (t) => {
    t.deepEqual(await readAll(createFile(t, 'a.txt', contents), options), lines);
  });
}

test('reads a CRLF, a character and a long line that straddle blocks', async (t) => {
  const lines = ['a'.repeat(BLOCK_BYTES - 1), '水'.repeat(BLOCK_BYTES), 'end'];
  t.deepEqual(await readAll(createFile(t, 'a.txt', lines.join('\r\n'))), lines);
});

test('an invalid line fails in its place and names the option', async (t) => {
  const path = createFile(t, 'a.txt', Buffer.from('one\ncaf\u00E9\nthree\n', 'latin1'));
  const [first, second, third] = await readAll(path);
  t.deepEqual([first, third], ['one', 'three']);
  t.like(failureOf(second), { code: 'ERR_DATA_LOSS', source: { path, line: 2, offset: 4 } });
  t.regex(failureOf(second).message, /line 2 of .*a\.txt: it is not valid utf-8.*encoding option/);
});

test("another encoding's byte order mark fails the file once", async (t) => {
  const path = createFile(t, 'a.txt', Buffer.from('\uFEFFa\nb\n', 'utf16le'));
  for (const encoding of ['utf-8', 'utf-16be', 'windows-1252']) {
    const records = await readAll(path, { encoding });
    t.is(records.length, 1);
    t.regex(failureOf(records[0]).message, /Set the encoding option to 'utf-16le'/);
  }
});

test('a line over maxRecordBytes fails in its place', async (t) => {
  const records = await readAll(createFile(t, 'a.txt', '1234\r\n12345\nend'), {
    maxRecordBytes: 4,
  });
  t.deepEqual(records.map(summarize), ['1234', { code: 'ERR_LIMIT', line: 2, offset: 6 }, 'end']);
  t.regex(failureOf(records[1]).message, /longer than 4 bytes.*maxRecordBytes/);
});

test('a missing file or a folder is one failure and then the end', async (t) => {
  const folder = createTree(t);
  for (const [path, code] of [
    [join(folder, 'missing.txt'), 'ERR_NOT_FOUND'],
    [folder, 'ERR_UNSUPPORTED'],
  ]) {
    const records = await readAll(path);
    t.is(records.length, 1);
    t.like(failureOf(records[0]), { code, source: { path } });
  }
});

if (process.platform !== 'win32') {
  test('a named pipe is refused without waiting for a writer', async (t) => {
    const path = join(createTree(t), 'pipe');
    execFileSync('mkfifo', [path]);
    t.regex(failureOf((await readAll(path))[0]).message, /it is a pipe/);
  });
}

test('checked options are plain data with standard names', (t) => {
  const given = { encoding: 'Latin1', compression: 'gzip', maxRecordBytes: 9, cwd: '.' } as const;
  t.deepEqual(linesFormat.check(given), {
    encoding: 'windows-1252',
    compression: 'gzip',
    maxRecordBytes: 9,
  });
  t.deepEqual(linesFormat.check({ compression: undefined }), { encoding: 'utf-8' });
});

test('a bad option is refused by name', (t) => {
  const values = {
    encoding: ['base64', 'iso-2022-jp', '', null, 8],
    compression: ['GZIP', 'brotli', null],
    maxRecordBytes: [0, -1, 1.5, Number.NaN, '10'],
  };
  for (const [name, badValues] of Object.entries(values)) {
    for (const value of badValues) {
      t.throws(() => linesFormat.check({ [name]: value }), {
        code: 'ERR_INVALID_ARGUMENT',
        message: new RegExp(`^${name} must be`),
      });
    }
  }
});
