import test from 'ava';
import type { CsvOptions } from '../../../src/io/csv/options.ts';
import { failureOf } from '../helpers.ts';
import { brief, firstMessage, read } from './helpers.ts';

const CLEAN = 'id,name,price\n1,Café €,2.5\n2,weir,0.125\n';
const columns = { price: 'float64', id: 'int32', name: 'string' } as const;
const TYPED = [
  { price: 2.5, id: 1, name: 'Café €' },
  { price: 0.125, id: 2, name: 'weir' },
];
const UNTYPED = TYPED.map(({ id, name, price }) => ({ id: `${id}`, name, price: `${price}` }));

const utf16 = (text: string) => Buffer.from(text, 'utf16le');
const windows1252 = Buffer.from(CLEAN.replace('€', '\x80'), 'latin1');

const SAVED: Record<string, [string | Buffer, CsvOptions?]> = {
  'a byte order mark': [`\uFEFF${CLEAN}`],
  'mixed line ends': [CLEAN.replace('\n', '\r').replace('\n', '\r\n').trimEnd()],
  semicolons: [CLEAN.replaceAll(',', ';')],
  tabs: [CLEAN.replaceAll(',', '\t')],
  pipes: [CLEAN.replaceAll(',', '|')],
  'a sep= line': [`\uFEFFsep=:\r\n${CLEAN.replaceAll(',', ':')}`],
  'a title': [`Prices\n${CLEAN}`],
  'a padded title': [`Prices,,\n${CLEAN}`],
  'a padded title and an empty row': [`Prices,,\n,,\n${CLEAN}`],
  'a title with another delimiter': [`Prices, 2024\n\n${CLEAN.replaceAll(',', ';')}`],
  'skipped lines': [`"a,b,c\nd,e,f\n${CLEAN}`, { skipLines: 2 }],
  'empty rows': [`\n${CLEAN.replaceAll('\n', '\n\n,,\n \n')}`],
  'empty columns at the end': [CLEAN.replaceAll('\n', ',,\n')],
  'a delimiter after each row of data': [CLEAN.replaceAll('5\n', '5,\n')],
  'a delimiter after the header': [CLEAN.replace('\n', ',\n')],
  'padded names': [CLEAN.replace('id,name', ' id ,name ')],
  'a space after each delimiter': [CLEAN.replace('weir', '"weir"').replaceAll(',', ', ')],
  'UTF-16 LE': [utf16(`\uFEFF${CLEAN}`), { encoding: 'utf-16le' }],
  'UTF-16 BE': [utf16(CLEAN).swap16(), { encoding: 'utf-16be' }],
  'Windows-1252': [windows1252, { encoding: 'windows-1252' }],
};

for (const [title, [contents, options]] of Object.entries(SAVED)) {
  test(`a file with ${title} reads as the clean one`, async (t) => {
    t.deepEqual(await read(t, contents, options), UNTYPED);
    t.deepEqual(await read(t, contents, { ...options, columns }), TYPED);
  });
}

test('columns find their header in another letter case, below any table', async (t) => {
  const text = `by;at;on\nus;9;Monday\n${CLEAN.replace('id,name', 'ID,Name')}`;
  t.deepEqual(await read(t, text.replaceAll(',', ';').replaceAll('.', ','), { columns }), TYPED);
});

const DOUBTFUL: Record<string, [string | Buffer, RegExp, CsvOptions?]> = {
  'a title above words': ['People\nname,city\nAnn,Rome\n', /Set skipLines to 0 or 1/],
  'a title as wide as the table': [
    'Prices, 2024\n\nid,price\n1,2\n3,4\n',
    /Set skipLines to 0 or 2/,
  ],
  'a title with a cell in the last column': [`Prices,,2024\n${CLEAN}`, /skipLines to 0 or 1/],
  'a title that fills every column': [`Prices, north, south\n${CLEAN}`, /skipLines to 0 or 1/],
  'two titles that fill every column': [`a,b,c\nd,e,f\n${CLEAN}`, /skipLines to 0 or 2/],
  'a centred title above words': [',People,\na,b,c\nd,e,f\n', /skipLines to 0 or 1/],
  'a padded title above years': ['Sales,,\n2023,2024,2025\n1,2,3\n', /skipLines to 0 or 1/],
  'a padded title above an unnamed column': ['Sales,,\nid,n,\n1,2,x\n', /skipLines to 0 or 1/],
  'a title above one column': ['Prices\n\nprice\n1\n2\n', /Set skipLines to 0 or 2/],
  'two possible delimiters': ['a;b,c\n1;2,5\n', /Set the delimiter option/],
  'a name that is only a value': ['a,b\nx,y\n', /no column 'x'/, { columns: { x: 'string' } }],
  'a wanted name twice': ['a,a\n1,2\n', /both named 'a'/, { columns: { a: 'int8' } }],
  'UTF-16': [utf16(`\uFEFF${CLEAN}`), /encoding option to 'utf-16le'/],
  'UTF-16 without a mark': [utf16('id,x\n1,2\n'), /encoding option/],
  'UTF-16 without a mark or header': [utf16('1,2\n'), /encoding option/, { header: false }],
  'Windows-1252': [windows1252, /line 2 .* column "name" is not valid utf-8. Set the encoding/],
  'a broken header': ['a,"b\n1,2\n', /field 2 of the header opens a quote/],
  'too many columns': [`${'a,'.repeat(100_000)}a\n`, /more than 100000 columns/],
};

for (const [title, [contents, message, options]] of Object.entries(DOUBTFUL)) {
  test(`a file with ${title} is refused with the cause`, async (t) => {
    t.regex(firstMessage(await read(t, contents, options)), message);
  });
}

test('a title that fills every column gives way to columns or skipLines', async (t) => {
  const text = `Prices,north,south\n${CLEAN}`;
  t.deepEqual(await read(t, text, { columns }), TYPED);
  t.deepEqual(await read(t, text, { skipLines: 1 }), UNTYPED);
  t.is((await read(t, text, { skipLines: 0 })).length, 3);
});

test('missing values, some units and an unnamed index do not put the header in doubt', async (t) => {
  for (const text of [
    'name,x,y\nAnn,NA,NA\nBob,1,2\n',
    'name,city,x,y\n,,m,kg\nBob,Oslo,1,2\n',
    ',,city\nAnn,cook,Rome\nBob,vet,Oslo\n',
  ]) {
    t.deepEqual(await read(t, text), await read(t, text, { skipLines: 0 }));
  }
});

test('delimiters inside values do not mislead', async (t) => {
  t.deepEqual(await read(t, 'id,tags\n1,a;b;c\n2,d;e;f\n'), [
    { id: '1', tags: 'a;b;c' },
    { id: '2', tags: 'd;e;f' },
  ]);
  t.deepEqual(await read(t, 'a,b\tc\n', { header: false }, 'DATA.TSV'), [['a,b', 'c']]);
});

test('repeated and empty names keep their data', async (t) => {
  t.deepEqual(await read(t, ',a,a,a_2,__proto__,\n1,2,3,4,5,6\n'), [
    { column_1: '1', a: '2', a_3: '3', a_2: '4', ['__proto__']: '5', column_6: '6' },
  ]);
  t.deepEqual(await read(t, 'id,ID\n1,2\n', { columns: { ID: 'int8' } }), [{ ID: 2 }]);
});

test('without a header, columns names the fields in order', async (t) => {
  const records = await read(t, '1;a\n2;b;c\n', {
    header: false,
    columns: { z: 'int8', a: 'string' },
  });
  t.deepEqual(brief(records), [{ z: 1, a: 'a' }, 'ERR_DATA_LOSS 2']);
});

test('files without rows yield nothing', async (t) => {
  for (const text of ['', '\uFEFF', '\n\n', 'id,name,price']) {
    t.deepEqual(await read(t, text, { columns }), []);
  }
});

test("places count the file's own bytes, and lines inside quotes", async (t) => {
  const above = '\uFEFFsep=,\na,b\n"x\r\n🌊\ry",1\n\n';
  for (const encoding of ['utf8', 'utf16le'] as const) {
    const [, failure] = await read(t, Buffer.from(`${above}short\n`, encoding), { encoding });
    t.like(failureOf(failure).source, { line: 7, offset: Buffer.byteLength(above, encoding) });
  }
});
