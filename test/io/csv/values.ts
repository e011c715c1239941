import test from 'ava';
import { readCsv, type DType } from '../../../src/index.ts';
import type { CsvOptions } from '../../../src/io/csv/options.ts';
import { failureOf } from '../helpers.ts';
import { firstMessage, read } from './helpers.ts';

const MISFIT = /does not fit/;
const NO_NUMBER = /is not a number/;
const AMBIGUOUS = /Set the decimal option/;

/** The text of each row's field, with its value or the pattern of its failure. */
type Cases = Record<string, unknown>;

function testValues(title: string, dtype: DType, cases: Cases, options: CsvOptions = {}): void {
  test(title, async (t) => {
    const { delimiter = ',' } = options;
    const text = ['x', ...Object.keys(cases)].map((cell) => `${cell}${delimiter}end`).join('\n');
    const records = await read(t, text, { ...options, columns: { x: dtype } });
    Object.entries(cases).forEach(([cell, expected], row) => {
      if (expected instanceof RegExp) t.regex(failureOf(records[row]).message, expected, cell);
      else t.deepEqual(records[row], { x: expected }, cell);
    });
  });
}

testValues('integers may be spelt in any exact way', 'int32', {
  '00501': 501,
  ' 7 ': 7,
  '+5': 5,
  '1e3': 1000,
  '5.0': 5,
  '"-12"': -12,
  '-0': 0,
  '1 234': 1234,
  '-2147483648': -2147483648,
  '2147483648': MISFIT,
  '5.5': /column "x" holds 5.5/,
  '5.0000000000000000001': MISFIT,
  '1e999999999': MISFIT,
  '0x10': NO_NUMBER,
  '-': NO_NUMBER,
  NaN: NO_NUMBER,
  '': /is empty. Give it a default/,
});
testValues('small integers do not wrap', 'uint8', { '255': 255, '256': MISFIT, '-1': MISFIT });
testValues('int64 keeps every digit', 'int64', {
  '3': 3n,
  '9007199254740993': 9007199254740993n,
  '9007199254740993.0': 9007199254740993n,
  '-9223372036854775808': -(2n ** 63n),
  '9223372036854775808': MISFIT,
});
testValues('uint64 has its own range', 'uint64', {
  '18446744073709551615': 2n ** 64n - 1n,
  '-1': MISFIT,
});
testValues('floats may be special', 'float32', {
  '0.1': Math.fround(0.1),
  '.5': 0.5,
  '-0.0': -0,
  '\u22122.5E-1': -0.25,
  nan: NaN,
  '-inf': -Infinity,
  Infinity: Infinity,
  '1e39': MISFIT,
  '.': NO_NUMBER,
  '1.2.3': NO_NUMBER,
});
testValues('booleans come in any letter case', 'bool', {
  TRUE: true,
  False: false,
  ' yes': true,
  no: false,
  '1': true,
  '0': false,
  '2': MISFIT,
  maybe: /is not true, false/,
});
testValues('strings are left as they are', 'string', { '00501': '00501', ' a ': ' a ', '': '' });
testValues('bytes lose only their quoting', 'bytes', { '"é"""': Buffer.from('é"') });

testValues('a number with one reading needs no decimal option', 'float64', {
  '"1,5"': 1.5,
  '"1,234.5"': 1234.5,
  '"1.234,5"': 1234.5,
  '"1,234,567"': 1234567,
  '1.234': 1.234,
  '"1,234"': AMBIGUOUS,
  '"1,23,4"': NO_NUMBER,
});
const semicolons = { delimiter: ';' };
testValues(
  'semicolons put both marks in doubt',
  'float64',
  { '1.234': AMBIGUOUS, '1,234': AMBIGUOUS },
  semicolons,
);
testValues(
  'other numbers show a decimal comma',
  'float64',
  { '1,234': 1.234, '0,125': 0.125, '1.234': AMBIGUOUS },
  semicolons,
);
testValues(
  'other numbers show a decimal point',
  'float64',
  { '1.234': 1.234, '2.5': 2.5, '1,234': AMBIGUOUS },
  semicolons,
);
testValues(
  'the decimal option settles both marks',
  'float64',
  { '1,234': 1.234, '1.234': 1234, '1.5': /with decimal: ','/ },
  { ...semicolons, decimal: ',' },
);
testValues(
  'a decimal comma is not mistaken for the delimiter',
  'float64',
  { '"1,5"': 1.5, '2': 2 },
  { decimal: ',' },
);

test('an empty field takes its default', async (t) => {
  const columns = {
    a: { dtype: 'int64', default: -1 },
    b: { dtype: 'float32', default: NaN },
    c: { dtype: 'bool', default: true },
    d: { dtype: 'string', default: 'né' },
    e: { dtype: 'bytes', default: 'none' },
  } as const;
  const expected = [{ a: -1n, b: NaN, c: true, d: 'né', e: Buffer.from('none') }];
  const text = 'a,b,c,d,e,f\n, ,"",,,kept';
  t.deepEqual(await read(t, text, { columns }), expected);
  t.deepEqual(
    await read(t, Buffer.from(text, 'utf16le'), { columns, encoding: 'utf-16le' }),
    expected,
  );
});

test('a missing column is an error even with a default', async (t) => {
  const records = await read(t, 'id,score\n1,2', {
    columns: { scor: { dtype: 'int8', default: 0 } },
  });
  t.regex(firstMessage(records), /no column 'scor'. Its names are 'id', 'score'/);
});

test('bad options are refused when the dataset is built', (t) => {
  const cases: [object, RegExp][] = [
    [{ columns: ['a'] }, /columns must map names to dtypes/],
    [{ columns: { a: 'int' } }, /'int' is not a dtype/],
    [{ columns: { a: { dtype: 'int8', default: 300 } } }, /the default of "a"/],
    [{ columns: { a: { dtype: 'int8', defualt: 3 } } }, /has "defualt"/],
    [{ columns: { a: 'int8', 2024: 'int8' }, header: false }, /moves a key such as '2024'/],
    [{ delimiter: '::' }, /one ASCII character/],
    [{ decimal: ';' }, /decimal must be/],
    [{ skipLines: -1 }, /skipLines must be/],
    [{ encoding: 'bytes' }, /the dtype 'bytes'/],
  ];
  for (const [options, message] of cases) {
    t.throws(() => readCsv('data.csv', options), { code: 'ERR_INVALID_ARGUMENT', message });
  }
});
