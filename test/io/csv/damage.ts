import { gzipSync } from 'node:zlib';
import test from 'ava';
import fc from 'fast-check';
import { csvFormat } from '../../../src/io/csv/format.ts';
import { createFile, readAll, readThrough, summarize } from '../helpers.ts';
import { brief, CUTTINGS, firstMessage, read } from './helpers.ts';

test('a bad row fails alone', async (t) => {
  const rows = ['a,b', '1,2', '3', '4,5,6', '7,8,', '9,1"', '"2"x,3', '4,"open', '5,6', '7,"8"'];
  t.deepEqual(brief(await read(t, [...rows, '9,"open', '1,2'].join('\n'))), [
    { a: '1', b: '2' },
    ...[3, 4, 5, 6, 7, 8].map((line) => `ERR_DATA_LOSS ${line}`),
    { a: '5', b: '6' },
    { a: '7', b: '8' },
    'ERR_DATA_LOSS 11',
    { a: '1', b: '2' },
  ]);
});

test('many short rows fail one by one in a wide table', async (t) => {
  const wide = `${'x,'.repeat(99)}y\n`;
  const text = `${wide}${'z\n'.repeat(20)}${wide}z\n${wide}`;
  const records = await read(t, text, { columns: { y: 'string' } });
  const failures = Array.from({ length: 20 }, (_, row) => `ERR_DATA_LOSS ${row + 2}`);
  t.deepEqual(brief(records), [...failures, { y: 'y' }, 'ERR_DATA_LOSS 23', { y: 'y' }]);
});

test('quotes can be plain text', async (t) => {
  const text = 'a\tb\n"Hi," I said\t5""\n';
  t.regex(firstMessage(await read(t, text)), /column "a" opens a quote .* quoting: false/);
  t.deepEqual(await read(t, text, { quoting: false }), [{ a: '"Hi," I said', b: '5""' }]);
});

test('halves of a character in two rows do not make a whole', async (t) => {
  const records = await read(t, Buffer.from('a\n\xC3\n\xA9\nok\n', 'latin1'));
  t.deepEqual(brief(records), ['ERR_DATA_LOSS 2', 'ERR_DATA_LOSS 3', { a: 'ok' }]);
});

test('a row over the limit fails, and reading goes on after it', async (t) => {
  const lines = 'x,y\r\n'.repeat(4000);
  const text = `a,b\n1,"${lines}"\r\n2,3\n4,"${'z'.repeat(20_000)}\n5,6\n7,"8"\n9`;
  for (const encoding of ['utf8', 'utf16le'] as const) {
    const path = createFile(t, 'data.csv', Buffer.from(text, encoding));
    for (const span of [100, 100_000]) {
      const records = await readThrough(
        csvFormat,
        path,
        { maxRecordBytes: 50, encoding },
        { span },
      );
      t.deepEqual(brief(records), [
        'ERR_LIMIT 2',
        { a: '2', b: '3' },
        'ERR_LIMIT 4004',
        { a: '5', b: '6' },
        { a: '7', b: '8' },
        'ERR_DATA_LOSS 4007',
      ]);
    }
  }
});

test('a cut gzip file gives its whole rows, and then fails', async (t) => {
  const stored = gzipSync('a,b\n1,2\n3,45\n', { level: 0 });
  const records = await read(t, stored.subarray(0, -10), {}, 'data.csv.gz');
  t.deepEqual(brief(records), [{ a: '1', b: '2' }, 'ERR_DATA_LOSS 3']);
});

test('noise gives the same records wherever it is cut', async (t) => {
  const piece = fc.constantFrom(
    '1',
    'a',
    ',',
    ',',
    '"',
    '"',
    ' ',
    '\n',
    '\r',
    '\xFF',
    'b'.repeat(9000),
  );
  const property = fc.asyncProperty(
    fc.array(piece, { maxLength: 40, size: 'max' }),
    fc.constantFrom(...CUTTINGS),
    async (pieces, cutting) => {
      const path = createFile(t, 'data.csv', Buffer.from(`a,b\n${pieces.join('')}`, 'latin1'));
      const options = { columns: { a: 'string', b: 'int8' }, maxRecordBytes: 100 } as const;
      const whole = await readThrough(csvFormat, path, options, { span: 1e6 });
      const cut = await readThrough(csvFormat, path, options, cutting);
      t.deepEqual(cut.map(summarize), whole.map(summarize));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('a file that is not text fails once, and says what it is', async (t) => {
  const files = {
    "compression: 'gzip'": gzipSync('a\n1\n').toString('latin1'),
    "compression: 'zstd'": '(\xB5/\xFD\n\n1',
    bzip2: 'BZh91AY&SY\n1\n2',
    xz: '\xFD7zXZ\0\n1\n2',
    workbook: 'PK\x03\x04\n1\n2',
    readParquet: 'PAR1\x15\n1\n2',
  };
  const options = { encoding: 'windows-1252' };
  for (const [advice, contents] of Object.entries(files)) {
    const path = createFile(t, 'data', Buffer.from(contents, 'latin1'));
    for (const records of [
      await readThrough(csvFormat, path, options),
      await readAll(path, options),
    ]) {
      t.is(records.length, 1);
      t.regex(firstMessage(records), new RegExp(advice));
    }
  }
  t.deepEqual(await read(t, 'PAR1,PK\n1,2\n'), [{ PAR1: '1', PK: '2' }]);
});

test('one column of decimal commas asks for the decimal option', async (t) => {
  t.regex(firstMessage(await read(t, 'a\n1,5\n2,5\n', { columns: { a: 'float64' } })), /decimal/);
});
