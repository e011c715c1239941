import test from 'ava';
import fc from 'fast-check';
import { readJsonLines } from '../../src/index.ts';
import { parseJson } from '../../src/io/jsonl/parse.ts';
import { parseAlike } from '../../src/io/jsonl/template.ts';
import { valueAt } from '../../src/tensor/table/column.ts';
import { identity } from '../support/kernels.ts';
import { createFile } from './helpers.ts';

function parse(bytes: Buffer, limit = Infinity): unknown[] | undefined {
  const column = parseAlike(bytes, Infinity, { offset: 0, line: 1 }, limit)?.column;
  return column && Array.from({ length: column.length }, (_, row) => valueAt(column, row));
}

const asciiOnly = (json: string) =>
  json.replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const number = fc.oneof(
  fc.maxSafeInteger().map(String),
  fc.double({ min: -1e15, max: 1e15, noNaN: true }).map(String),
  fc.stringMatching(/^-?(0|[1-9]\d{0,8})(\.\d{1,9})?([eE][-+]?\d{1,3})?$/),
);
const string = fc
  .oneof(fc.string({ unit: 'binary', maxLength: 40 }), fc.string({ maxLength: 200, size: 'max' }))
  .map((text) => JSON.stringify(text))
  .chain((json) => fc.constantFrom(json, asciiOnly(json)));
const list = fc
  .tuple(fc.array(number), fc.constantFrom(',', ', '))
  .map(([all, comma]) => `[${all.join(comma)}]`);
const key = fc.oneof(string, fc.constantFrom('"a"', '"1"', '"0"', '"__proto__"'));

type Spelling = fc.Arbitrary<string>;

/** Each gives the spellings of values that are alike. */
const { shape } = fc.letrec<{ shape: Spelling }>((tie) => ({
  shape: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom<Spelling>(number, string, list, fc.boolean().map(String), fc.constant('null')),
    fc
      .tuple(fc.array(fc.tuple(key, tie('shape')), { maxLength: 4 }), fc.constantFrom('', ' '))
      .map(([fields, gap]) =>
        fc
          .tuple(...fields.map(([, value]) => value))
          .map(
            (values) =>
              `{${values.map((value, i) => `${fields[i][0]}:${gap}${value}`).join(`,${gap}`)}}`,
          ),
      ),
  ),
}));

const lines = shape.chain((line) => fc.array(line, { minLength: 2, maxLength: 5 }));

test('lines that are alike give what JSON.parse does', (t) => {
  const property = fc.property(lines, fc.constantFrom('\n', '\r\n'), (all, end) => {
    const parsed = parse(Buffer.from(all.join(end) + end));
    t.deepEqual(
      parsed,
      all.map((line) => JSON.parse(line)),
    );
    t.is(JSON.stringify(parsed), JSON.stringify(all.map((line) => JSON.parse(line))));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

test('damaged lines are left to JSON.parse, or give what it does', (t) => {
  const byte = fc.oneof(
    fc.nat(255),
    fc.constantFrom(...Buffer.from('"\\,:{}[]-+.eE019utfd \t\r\n')),
  );
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let accepted = 0;
  const property = fc.property(lines, fc.infiniteStream(fc.tuple(fc.nat(), byte)), (all, edits) => {
    for (const [at, value] of edits.take(20)) {
      const bytes = Buffer.from(`${all.join('\n')}\n`);
      bytes[at % (bytes.length - 1)] = value;
      const parsed = parse(bytes);
      if (parsed === undefined) continue;
      accepted++;
      t.deepEqual(
        parsed,
        decoder
          .decode(bytes)
          .split(/\r\n?|\n/)
          .slice(0, -1)
          .map(parseJson),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
  t.true(accepted > 300);
});

test('what columns cannot hold is left to JSON.parse', (t) => {
  const others = [
    '"\\ud83d"',
    '"\\udc00\\ud83d"',
    '9007199254740992',
    '[1,9007199254740993]',
    '["a"]',
    '01',
    '1.',
    '1e',
    '-',
  ];
  for (const line of others) t.is(parse(Buffer.from(`${line}\n${line}\n`)), undefined, line);
  t.is(parse(Buffer.from('"a"\n"longer"\n'), 6), undefined);
});

test('long strings come through kernels, shuffles and batches as they were', async (t) => {
  const rows = Array.from({ length: 3000 }, (_, id) => ({
    id,
    text: `\uFEFF${id} "é" 🙂\n`.repeat(id < 1500 ? 9 : 1),
  }));
  const reader = readJsonLines(
    createFile(t, 'a.jsonl', rows.map((row) => `${JSON.stringify(row)}\n`).join('')),
  );
  for (const threads of [0, 2]) {
    t.deepEqual(await reader.map(identity).toArray({ threads }), rows);
    for (const batches of [reader.shuffle(1).batch(700), reader.batch(700).map(identity)]) {
      t.deepEqual(await batches.unbatch().toArray({ threads }), rows);
    }
  }
});
