import { gzipSync } from 'node:zlib';
import test from 'ava';
import { readFixedLength } from '../../../src/index.ts';
import { fixedLengthFormat } from '../../../src/io/fixed-length/format.ts';
import { asAnswer, fixturesOf, normalized } from '../../support/answers.ts';
import { createFile, readThrough } from '../helpers.ts';
import { readBytes, seeded, withCodes } from './support.ts';

const CODES: Record<string, string> = {
  InvalidArgumentError: 'ERR_INVALID_ARGUMENT',
  DataLossError: 'ERR_DATA_LOSS',
};

for (const { name, path, answer } of fixturesOf('fixed_length')) {
  test(`fixed length: ${name} gives its answer however it is cut`, async (t) => {
    const options = {
      recordBytes: answer.record_bytes,
      headerBytes: answer.header_bytes,
      footerBytes: answer.footer_bytes,
    };
    const expected = [...answer.records, ...(answer.error ? [CODES[answer.error.type]] : [])];
    for (const span of [1, 7, 10, 1000]) {
      const records = await readThrough(fixedLengthFormat, path, options, { span, isSplit: true });
      t.deepEqual(asAnswer(withCodes(records)), normalized(expected));
    }
  });
}

test('fixed length: a compressed file that is cut never gives its footer as a record', async (t) => {
  const whole = gzipSync('hhaaabbbffffff', { level: 0 });
  const options = { recordBytes: 3, headerBytes: 2, footerBytes: 6 };
  for (let length = 1; length < whole.length; length += 2) {
    const path = createFile(t, 'cut.gz', whole.subarray(0, length));
    const records = withCodes(await readThrough(fixedLengthFormat, path, options)).map(String);
    t.is(records.pop(), 'ERR_DATA_LOSS');
    t.deepEqual(records, ['aaa', 'bbb'].slice(0, records.length));
  }
});

test('fixed length: sizes are checked', async (t) => {
  const read = (options: object) =>
    readBytes(fixedLengthFormat, Buffer.alloc(8), { recordBytes: 4, ...options });
  t.deepEqual(await read({ maxRecordBytes: 3 }), ['ERR_LIMIT']);
  t.deepEqual(await read({ headerBytes: 8, footerBytes: 4 }), ['ERR_INVALID_ARGUMENT']);
  t.throws(() => readFixedLength('a', { recordBytes: 0 }), { message: /recordBytes must be/ });
  t.throws(() => readFixedLength('a', undefined!), { code: 'ERR_INVALID_ARGUMENT' });
});

test('fixed length: threads share a file', async (t) => {
  const next = seeded(1);
  const body = Buffer.from(Uint8Array.from({ length: 1001 * 500 }, () => next(256)));
  const path = createFile(t, 'a.bin', Buffer.concat([Buffer.alloc(5), body, Buffer.alloc(2000)]));
  const options = { recordBytes: 1001, headerBytes: 5, footerBytes: 2000 };
  const records = await readFixedLength(path, options).toArray({ threads: 2 });
  t.is(records.length, 500);
  t.true(Buffer.concat(records).equals(body));
});
