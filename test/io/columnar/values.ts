import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { asAnswer, fixturesOf, normalized } from '../../support/answers.ts';
import { failureOf } from '../helpers.ts';
import { ARROW, copyOf, MADE, PARQUET, read } from './files.ts';

for (const { name, path, answer } of [...fixturesOf('parquet'), ...fixturesOf('arrow')]) {
  test(`${name} gives what pyarrow read`, async (t) => {
    t.deepEqual(asAnswer(await read(path)), normalized(answer.rows));
  });
}

test('both formats give values of the same types', async (t) => {
  for (const name of ['nested', 'timestamps']) {
    t.deepEqual(await read(`${PARQUET}/${name}.parquet`), await read(`${ARROW}/${name}.arrow`));
  }
  t.deepEqual(await read(`${PARQUET}/flat_none.parquet`), await read(`${ARROW}/flat.arrows`));
});

async function columnsOf(path: string): Promise<Map<string, unknown[]>> {
  const records = (await read(path)) as Record<string, unknown>[];
  return new Map(Object.keys(records[0]).map((name) => [name, records.map((row) => row[name])]));
}

for (const extension of ['parquet', 'arrow']) {
  test(`${extension}: no value is rounded or reinterpreted`, async (t) => {
    const columns = await columnsOf(`${MADE}/types.${extension}`);
    t.deepEqual(columns.get('unsigned'), [2n ** 64n - 1n, 0n, null]);
    t.deepEqual(columns.get('half'), [-1.5, 2 ** -24, null]);
    t.deepEqual(columns.get('price'), ['-0.05', '12.30', null]);
    t.deepEqual(columns.get('vast'), [`${'1'.repeat(30)}.5`, '0.0', null]);
    t.deepEqual(columns.get('time'), [1n, 2n, null]);
    t.deepEqual(columns.get('json'), ['{"a": 1}', '\uFEFF', null]);
    t.deepEqual(columns.get('uuid'), [Buffer.alloc(16, 0xff), Buffer.alloc(16), null]);
    t.is(JSON.stringify(columns.get('map')), '[[[1,"a"],[1,null]],[],null]');
    t.is(JSON.stringify(columns.get('__proto__')), '[{"__proto__":true},{"__proto__":null},null]');
  });

  const path = `${MADE}/bad_text.${extension}`;

  test(`${extension}: a string that is not UTF-8 fails its record alone`, async (t) => {
    const [first, second, third, last] = await read(path, { columns: ['text'] });
    t.deepEqual([first, last], [{ text: 'a' }, { text: 'd' }]);
    t.regex(failureOf(second).message, /column 'text' has a string that is not UTF-8/);
    t.is(failureOf(third).code, 'ERR_DATA_LOSS');
  });

  test(`${extension}: columns match in another case only if that is clear`, async (t) => {
    const [record] = await read(path, { columns: ['ID', 'TEXT'] });
    t.deepEqual(Object.entries(record as object).flat(), ['ID', 4n, 'TEXT', 'a']);
    const [unclear] = await read(path, { columns: ['id'] });
    t.regex(failureOf(unclear).message, /could be any of 'Id', 'ID'/);
    const [missing] = await read(path, { columns: ['label'] });
    t.regex(failureOf(missing).message, /no column 'label'. Its columns are 'text', 'Id', 'ID'/);
  });
}

test('types that only Arrow has', async (t) => {
  t.deepEqual(Object.fromEntries(await columnsOf(`${MADE}/rare.arrows`)), {
    view: ['short', 'longer than twelve bytes', null],
    lists: [[8n], [7n, 8n], []],
    runs: ['a', 'a', null],
    union: [1.5, 'b', null],
    interval: [[1, 2, 3n], null, null],
    nothing: [null, null, null],
  });
});

test("Parquet's other encodings", async (t) => {
  const expected = Array.from({ length: 40 }, (_, i) => ({
    delta: BigInt(i ** 3 - 99),
    split: i / 4,
    prefixed: `река ${i}`,
    measured: `река ${i}`,
  }));
  t.deepEqual(await read(`${MADE}/encodings.parquet`), expected);
});

test('a file that is compressed as a whole gives the same records', async (t) => {
  const paths = [`${PARQUET}/nested.parquet`, `${ARROW}/nested.arrow`, `${ARROW}/nested.arrows`];
  for (const path of paths) {
    const copy = copyOf(t, `${path}.gz`, gzipSync(readFileSync(path)));
    t.deepEqual(await read(copy), await read(path));
  }
});
