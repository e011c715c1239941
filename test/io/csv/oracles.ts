import test from 'ava';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { csvFormat } from '../../../src/io/csv/format.ts';
import { fixturesOf } from '../../support/answers.ts';
import { createFile, readThrough } from '../helpers.ts';
import { brief, CUTTINGS, read } from './helpers.ts';

for (const { name, path, answer } of fixturesOf('csv')) {
  test(`${name} gives its recorded answer`, async (t) => {
    const rows: string[][] = answer.rows;
    const expected = rows.map((row, index) =>
      row.length === rows[0].length ? row : `ERR_DATA_LOSS ${index + 1}`,
    );
    if (answer.error) expected.push(`ERR_DATA_LOSS ${rows.length + 1}`);
    const records = expected
      .slice(1)
      .map((row) =>
        typeof row === 'string' ? row : Object.fromEntries(row.map((v, i) => [rows[0][i], v])),
      );
    const options = { keepEmptyRows: true };
    t.deepEqual(brief(await readThrough(csvFormat, path, { ...options, header: false })), expected);
    t.deepEqual(brief(await readThrough(csvFormat, path, options)), records);
  });
}

const PIECES = [
  'a',
  '7',
  ' ',
  ',',
  ';',
  '"',
  '\n',
  '\r',
  '\r\n',
  'é',
  '\u0A0D',
  '🌊',
  'long '.repeat(11),
];
const field = fc
  .tuple(fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }), fc.boolean())
  .map(([pieces, isQuoted]) => {
    const text = pieces.join('');
    return isQuoted || /[,;"\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  });
const row = fc.tuple(fc.tuple(field, field, field), fc.constantFrom('\n', '\r\n', '\r'));

test('random files agree with csv-parse wherever they are cut', async (t) => {
  const property = fc.asyncProperty(
    fc.array(row, { minLength: 1, maxLength: 8 }),
    fc.constantFrom(',', ';'),
    fc.constantFrom('utf8', 'utf16le'),
    fc.constantFrom(...CUTTINGS.slice(2)),
    async (rows, delimiter, encoding, cutting) => {
      const text = rows.map(([fields, end]) => fields.join(delimiter) + end).join('');
      const path = createFile(t, 'data.csv', Buffer.from(text, encoding));
      const options = { delimiter, encoding, header: false, keepEmptyRows: true };
      t.deepEqual(
        await readThrough(csvFormat, path, options, cutting),
        parse(text, { delimiter, record_delimiter: ['\r\n', '\n', '\r'] }),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('decimals of any length are rounded as Number rounds them', async (t) => {
  const texts = fc.sample(fc.stringMatching(/^-?\d{1,10}\.\d{0,10}$/), { seed: 1, numRuns: 1000 });
  t.deepEqual(
    await read(t, texts.join('\n'), { header: false, columns: { x: 'float64' } }),
    texts.map((text) => ({ x: Number(text) })),
  );
});

test('a cell is a number just if Number says so', async (t) => {
  const texts = fc.sample(fc.stringMatching(/^ {0,2}[-.\d/:]{1,18}$/), { seed: 1, numRuns: 1000 });
  const columns = { x: 'float64', y: 'int32' } as const;
  const rows = await read(t, texts.map((text) => `${text};1`).join('\n'), {
    header: false,
    delimiter: ';',
    decimal: '.',
    columns,
  });
  t.deepEqual(
    rows.map((each) => (each as { x?: number }).x),
    texts.map((text) => (Number.isNaN(Number(text)) ? undefined : Number(text))),
  );
});
