import test from 'ava';
import { Dataset, MillraceError, readJsonLines, readLines, Tensor } from '../../src/index.ts';
import { jsonLinesFormat } from '../../src/io/jsonl/format.ts';
import { asAnswer, fixturesOf } from '../support/answers.ts';
import { double } from '../support/kernels.ts';
import { createFile, failureOf, readThrough, summarize } from './helpers.ts';
import './json-template.ts';

const isError = (record: unknown) => record instanceof MillraceError;

for (const { name, path, answer } of fixturesOf('jsonl')) {
  test(`${name} gives its recorded answer`, async (t) => {
    const records = await readThrough(jsonLinesFormat, path, {}, { span: 16, isSplit: true });
    const bad = records.findIndex(isError);
    t.deepEqual(asAnswer(bad === -1 ? records : records.slice(0, bad)), answer.rows);
    t.is((records[bad] as MillraceError | undefined)?.source?.line, answer.error?.line);
  });
}

test('integers beyond 2^53 keep their digits, wherever they are', async (t) => {
  const lines = [
    '9007199254740993',
    '{"a\\\\": [-9007199254740992, 9007199254740991, 1e300, 12345678901234567.5], "__proto__": 12345678901234567890}',
    '{"text": "\\" 12345678901234567890", "id": 1, "id": 18446744073709551615}',
  ];
  t.deepEqual(await readThrough(jsonLinesFormat, createFile(t, 'a.jsonl', lines.join('\n'))), [
    9007199254740993n,
    {
      'a\\': [-9007199254740992n, 9007199254740991, 1e300, 12345678901234568],
      ['__proto__']: 12345678901234567890n,
    },
    { text: '" 12345678901234567890', id: 18446744073709551615n },
  ]);
});

test('a bad line fails alone, and blank lines and marks are passed over', async (t) => {
  const text = Buffer.from('\uFEFF1\r\n \t\r\n{"a":\r\n\uFEFF2\r"é"\nnull');
  const path = createFile(t, 'a.jsonl', Buffer.concat([text, Buffer.from('\n"é"', 'latin1')]));
  const records = await readThrough(jsonLinesFormat, path);
  const [unparsed, undecoded] = [
    [3, 10],
    [7, 32],
  ].map(([line, offset]) => ({ code: 'ERR_DATA_LOSS', line, offset }));
  t.deepEqual(records.map(summarize), [1, unparsed, 2, 'é', null, undecoded]);
  t.regex(failureOf(records[5]).message, /encoding option/);
});

test('nesting is limited, in short lines and in long ones', async (t) => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
  const lines = [
    nested(500),
    nested(501),
    '['.repeat(5_000_000),
    JSON.stringify('['.repeat(70_000)),
  ];
  const dataset = readJsonLines(createFile(t, 'a.jsonl', lines.join('\n')));
  const codes: string[] = [];
  const values = await dataset.ignoreErrors({ onError: ({ code }) => codes.push(code) }).toArray();
  t.deepEqual(codes, ['ERR_LIMIT', 'ERR_LIMIT']);
  t.deepEqual(
    values.map((value) => JSON.stringify(value)),
    [lines[0], lines[3]],
  );
});

for (const threads of [0, 2]) {
  test(`records batch as their values would on ${threads} threads`, async (t) => {
    const records = Array.from({ length: 5000 }, (_, id) => ({
      id,
      text: `река ${id} `.repeat(id % 9),
      tokens: Array.from({ length: id % 4 }, () => id),
    }));
    const paths = [0, 1].map((half) => {
      const own = records.filter(({ id }) => id % 2 === half);
      return createFile(t, 'a.jsonl', own.map((record) => JSON.stringify(record)).join('\n'));
    });
    const batches = (dataset: Dataset<(typeof records)[0]>) =>
      dataset.shuffle(100, { seed: 1 }).paddedBatch(700, { dtypes: 'int32' }).toArray({ threads });
    const read = await batches(readJsonLines(paths, { cycleLength: 2 }));
    t.true(read[0].tokens instanceof Tensor);
    t.deepEqual(read, await batches(Dataset.from(records)));
  });

  test(`a function's failure names its element's line on ${threads} threads`, async (t) => {
    const path = createFile(t, 'a.jsonl', '1\n\n2\n12345678901234567890\n');
    const failure = { code: 'ERR_KERNEL', message: /line 4 of .*a\.jsonl/ };
    const numbers = readJsonLines<number>(path).shuffle(3).filter(Boolean);
    for (const fn of [double, (x: number) => x * 2]) {
      const error = await t.throwsAsync<MillraceError>(
        numbers.map(fn).toArray({ threads }),
        failure as never,
      );
      t.deepEqual(error.source, { path, line: 4, offset: 5 });
    }
  });
}

for (const { name, path, answer } of fixturesOf('text').filter((each) => !each.answer.caveat)) {
  test(`${name} gives its recorded lines`, async (t) => {
    const lines = await readLines(path, { encoding: 'bytes' }).toArray({ threads: 0 });
    t.deepEqual(asAnswer(lines), answer.lines);
  });
}

test('an integer may have 100,000 digits, and no more', async (t) => {
  const read = (digits: number) =>
    readJsonLines(createFile(t, 'a.jsonl', '9'.repeat(digits))).toArray({ threads: 0 });
  t.deepEqual(await read(100_000), [10n ** 100_000n - 1n]);
  await t.throwsAsync(read(100_001), { code: 'ERR_LIMIT' });
});
