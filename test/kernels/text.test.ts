import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import fc from 'fast-check';
import { Dataset, readLines, type Tensor } from '../../src/index.ts';
import { tokenize, type TokenizeOptions } from '../../src/kernels/text/index.ts';

const folder = mkdtempSync(join(tmpdir(), 'millrace-text-'));
test.after.always(() => rmSync(folder, { recursive: true }));

function save(name: string, contents: string | Buffer): string {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
}

test('ids come from the published values of FNV-1a', (t) => {
  for (const buckets of [1, 1000, 2 ** 31 - 1]) {
    const expected = [0xe40c292c, 0xbf9cf968].map((hash) => 1 + (hash % buckets));
    t.deepEqual(tokenize({ buckets })('a foobar').toArray(), expected);
  }
});

test('only ASCII whitespace splits, in strings and bytes alike', (t) => {
  const ids = tokenize({ vocabulary: ['a', 'é', 'a\u00a0a', '\0'] });
  const cases: [line: string, expected: number[]][] = [
    ['', []],
    [' \t', []],
    ['a', [1]],
    ['  é\ta\n\v\f\ra\u00a0a \0 aa ', [2, 1, 3, 4, 5]],
    ['a é '.repeat(20_000) + 'a', Array.from({ length: 40_001 }, (_, i) => 1 + (i % 2))],
  ];
  for (const [line, expected] of cases) {
    t.is(ids(line).data.join(), expected.join());
    t.is(ids(Buffer.from(line)).data.join(), expected.join());
  }
  t.throws(() => ids(7 as never), { message: /a string or bytes, but got 7/ });
});

test('files of lines of any length get the ids of a plain loop, in the pool too', async (t) => {
  const idsOf = (line: string) =>
    (line.match(/[^\t-\r ]+/g) ?? []).map((token) => {
      const hash = Buffer.from(token).reduce(
        (h, byte) => Math.imul(h ^ byte, 0x01000193),
        0x811c9dc5,
      );
      return 1 + ((hash >>> 0) % 1009);
    });
  for (const letter of ['z', 'é']) {
    const unit = fc.constantFrom('a', 'b', '\x08', '\x0e', letter, 'word'.repeat(5), ' ', '\t');
    const lines = [
      ...[63, 64, 65, 127, 128, 129].flatMap((length) => [
        'x'.repeat(length),
        'x '.repeat(length).slice(0, length),
      ]),
      ...fc.sample(fc.string({ unit, maxLength: 60, size: 'max' }), { seed: 1, numRuns: 1500 }),
    ];
    const path = save(`${letter}.txt`, `${lines.join('\n')}\n`);
    for (const encoding of ['utf-8', 'bytes']) {
      const ids = readLines(path, { encoding }).map(tokenize({ buckets: 1009 }));
      const rows = await ids.paddedBatch(7).unbatch().toArray({ threads: 2 });
      t.is(
        (rows as Tensor<'int32'>[])
          .map(({ data }) => data.filter((id) => id > 0).join())
          .join('\n'),
        lines.map(idsOf).join('\n'),
      );
    }
  }
});

test('tokens with one hash stay apart', (t) => {
  const line = 'costarring liquid';
  t.is(new Set(tokenize({ buckets: 2 ** 31 - 1 })(line).data).size, 1);
  t.deepEqual(tokenize({ vocabulary: ['liquid'] })(line).toArray(), [2, 1]);
});

test('later calls leave earlier results alone', (t) => {
  const vocabulary = Array.from({ length: 5000 }, (_, i) => `w${i}`);
  const ids = tokenize({ vocabulary });
  const results = vocabulary.map((word) => ids(`${word} w0 ${word}`));
  t.true(results.every(({ data }, i) => data.join() === `${i + 1},1,${i + 1}`));
});

test('in a vocabulary file, an id is a line number', async (t) => {
  const path = save('saved.txt', '\ufeffmill\r\n\r\n race \rmill\nweir\r\n\r\n');
  const lines = Dataset.from(['mill race weir', 'sluice']);
  for (const [threads, vocabulary] of [path, pathToFileURL(path)].entries()) {
    const [batch] = await lines.map(tokenize({ vocabulary })).paddedBatch(2).toArray({ threads });
    t.deepEqual(batch.toArray(), [
      [1, 3, 5],
      [6, 0, 0],
    ]);
  }
});

test('a bad vocabulary file is named', (t) => {
  const cases: [path: string, code: string, message: RegExp][] = [
    [join(folder, 'absent.txt'), 'ERR_NOT_FOUND', /absent.txt/],
    [save('blank.txt', '\n'), 'ERR_INVALID_ARGUMENT', /blank.txt has no tokens/],
    [save('counts.txt', 'a\nb\t12\n'), 'ERR_INVALID_ARGUMENT', /Line 2 .*counts.txt/],
    [save('wide.txt', Buffer.from('\ufeffa', 'utf16le')), 'ERR_DATA_LOSS', /wide.txt is not UTF-8/],
  ];
  for (const [vocabulary, code, message] of cases) {
    const ids = tokenize({ vocabulary });
    t.throws(() => ids('a'), { code, message });
  }
});

test('bad options are refused at once', (t) => {
  const cases: [options: unknown, message: RegExp][] = [
    [{}, /either buckets or a vocabulary/],
    [{ buckets: 1, vocabulary: ['a'] }, /either buckets or a vocabulary/],
    [{ buckets: 0 }, /1 or more/],
    [{ buckets: 2 ** 31 }, /at most 2147483647/],
    [{ vocabulary: [] }, /no tokens/],
    [{ vocabulary: ['a b'] }, /vocabulary\[0\] must be/],
    [{ vocabulary: 7 }, /a path, a file URL or a list/],
  ];
  for (const [options, message] of cases) {
    t.throws(() => tokenize(options as TokenizeOptions), { code: 'ERR_INVALID_ARGUMENT', message });
  }
});
