import { readFileSync, writeFileSync } from 'node:fs';
import test, { type ExecutionContext } from 'ava';
import { MillraceError } from '../../../src/index.ts';
import { createFile, failureOf } from '../helpers.ts';
import { ARROW, copyOf, MADE, PARQUET, read } from './files.ts';

const isFailure = (record: unknown) => record instanceof MillraceError;

function changed(t: ExecutionContext, path: string, change: (bytes: Buffer) => void): string {
  const bytes = readFileSync(path);
  change(bytes);
  return copyOf(t, path, bytes);
}

for (const path of [`${PARQUET}/nested.parquet`, `${ARROW}/nested.arrow`]) {
  test(`${path} is refused wherever it is cut`, async (t) => {
    const bytes = readFileSync(path);
    for (const length of [0, 3, 4, 11, 12, 2000, bytes.length - 1]) {
      const [first] = await read(copyOf(t, path, bytes.subarray(0, length)));
      t.is(failureOf(first).code, 'ERR_DATA_LOSS');
    }
  });
}

test('a stream that is cut inside a batch fails after the batches before it', async (t) => {
  const path = `${ARROW}/flat.arrows`;
  const records = await read(copyOf(t, path, readFileSync(path).subarray(0, -20)));
  t.is(failureOf(records.pop()).code, 'ERR_DATA_LOSS');
  t.deepEqual(records, (await read(path)).slice(0, 10));
});

test('a stream may lack its end marker, but nothing may follow one', async (t) => {
  const path = `${ARROW}/flat.arrows`;
  const bytes = readFileSync(path);
  t.deepEqual(await read(copyOf(t, path, bytes.subarray(0, -8))), await read(path));
  const records = await read(copyOf(t, path, Buffer.concat([bytes, bytes])));
  t.regex(failureOf(records[12]).message, /more data follows/);
});

for (const path of [
  `${PARQUET}/nested.parquet`,
  `${MADE}/encodings.parquet`,
  `${ARROW}/flat_lz4.arrow`,
  `${MADE}/rare.arrows`,
]) {
  test(`a flipped bit in ${path} gives a failure or all the rows`, async (t) => {
    const bytes = readFileSync(path);
    const copy = copyOf(t, path, bytes);
    const { length } = await read(path);
    let failures = 0;
    for (let seed = 1; seed <= 12; seed++) {
      const bit = (Math.imul(seed, 2_654_435_761) >>> 0) % (bytes.length * 8);
      writeFileSync(copy, bytes.with(bit >> 3, bytes[bit >> 3] ^ (1 << (bit % 8))));
      const records = await read(copy);
      if (records.some(isFailure)) failures++;
      else t.is(records.length, length);
    }
    t.true(failures > 0);
  });
}

test("a page's checksum is verified, in the columns that are read", async (t) => {
  // This byte is in the first page of the first column.
  const path = changed(t, `${MADE}/types.parquet`, (bytes) => (bytes[30] ^= 1));
  t.regex(failureOf((await read(path))[0]).message, /does not match its checksum/);
  t.like(await read(path, { columns: ['price'] }), [{ price: '-0.05' }]);
});

test('a page that declares a vast size is refused', async (t) => {
  const gigabyte = Buffer.from([0x15, 0xfe, 0xff, 0xff, 0xff, 0x07]);
  const path = changed(t, `${PARQUET}/flat_zstd.parquet`, (bytes) => {
    // The first header has a byte for its type, and then its size in two.
    const rest = Buffer.from(bytes.subarray(9, 100));
    Buffer.concat([gigabyte, rest]).copy(bytes, 6);
  });
  t.is(failureOf((await read(path))[0]).code, 'ERR_LIMIT');
});

test('a small batch that stands for a vast one is refused', async (t) => {
  for (const name of ['nulls', 'zeros']) {
    t.is(failureOf((await read(`${MADE}/${name}.arrows`))[0]).code, 'ERR_LIMIT');
  }
});

test('a record over maxRecordBytes fails alone', async (t) => {
  const path = `${MADE}/encodings.parquet`;
  const records = await read(path, { columns: ['prefixed'], maxRecordBytes: 10 });
  t.is(records.filter(isFailure).length, 30);
  t.is(failureOf(records[10]).code, 'ERR_LIMIT');
});

test('an encrypted file and a file of another format are named as such', async (t) => {
  const [encrypted] = await read(createFile(t, 'a.parquet', 'PARE and so on PARE'));
  t.is(failureOf(encrypted).code, 'ERR_UNSUPPORTED');
  t.regex(failureOf((await read(createFile(t, 'a.parquet', 'a,b\n')))[0]).message, /not a Parquet/);
  t.regex(failureOf((await read(createFile(t, 'a.arrow', 'a,b\n')))[0]).message, /not Arrow/);
});
