import { readFileSync } from 'node:fs';
import test from 'ava';
import { MillraceError, readTFRecords } from '../../src/index.ts';
import { Checksums } from '../../src/io/tfrecord/checksum.ts';
import { tfrecordFormat } from '../../src/io/tfrecord/format.ts';
import { frame } from '../../src/io/tfrecord/frame.ts';
import { tfrecordShards } from '../../src/io/tfrecord/shards.ts';
import type { ElementSpec } from '../../src/tensor/spec.ts';
import { encodeExample, parseExample } from '../../src/tensorflow/index.ts';
import { createFile, failureOf, readThrough, summarize } from '../io/helpers.ts';
import { asAnswer, fixturesOf, normalized } from '../support/answers.ts';
import { recordsOf } from './records.ts';

const COMPRESSIONS = { '': 'none', GZIP: 'gzip', ZLIB: 'zlib' } as const;

const fixtures = fixturesOf('tfrecord');
const fixture = (name: string) => fixtures.find((each) => each.name === `${name}.tfrecord`)!;
const plain = fixture('plain');

const isError = (record: unknown) => record instanceof MillraceError;

async function encode(elements: unknown[], spec?: ElementSpec): Promise<Uint8Array> {
  return (await tfrecordShards.encode(elements, { first: 40, spec, compression: undefined })).bytes;
}

test('the checksum is masked CRC-32C', (t) => {
  t.is(new Checksums(Buffer.from('123456789')).of(0, 9) >>> 0, 0xc78ab0e5);
});

for (const { name, path, answer } of fixtures) {
  test(`the TFRecord format reads ${name}`, async (t) => {
    const compression = COMPRESSIONS[answer.compression as keyof typeof COMPRESSIONS];
    const all = await readThrough(tfrecordFormat, path, { compression });
    const failure = all.find(isError);
    const records = asAnswer(failure ? all.slice(0, all.indexOf(failure)) : all) as unknown[];
    // With a caveat, TensorFlow's records are still some of those in the plain file.
    const expected = answer.caveat ? plain.answer.records : answer.records;
    const isCut = answer.caveat && failure;
    t.deepEqual(records, normalized(isCut ? expected.slice(0, records.length) : expected));
    t.true(records.length >= answer.records.length);
    t.is(failure?.code, /^(corrupt|truncated)|read_as/.test(name) ? 'ERR_DATA_LOSS' : undefined);
  });
}

test('damaged data fails alone, and a damaged length ends the file', async (t) => {
  const lost = { code: 'ERR_DATA_LOSS', line: undefined, offset: 109 };
  const sound: unknown[] = recordsOf(plain.path);
  const read = async (name: string) =>
    (await readThrough(tfrecordFormat, fixture(name).path)).map(summarize);
  t.deepEqual(await read('corrupt_data'), sound.with(4, lost));
  t.deepEqual(await read('corrupt_length'), [...sound.slice(0, 4), lost]);
});

test('a compressed file that is read as plain names the option', async (t) => {
  const [failure] = await readThrough(tfrecordFormat, fixture('gzip_read_as_plain').path);
  t.regex(failureOf(failure).message, /Set compression: 'gzip'/);
});

test('a length over the limit is refused by its header alone', async (t) => {
  const header = Buffer.alloc(12);
  header.writeBigUInt64LE(2n ** 40n);
  header.writeInt32LE(new Checksums(header).of(0, 8), 8);
  const path = createFile(t, 'huge', Buffer.concat([frame([Buffer.alloc(9)]), header]));
  const codes = async (maxRecordBytes: number) =>
    (await readThrough(tfrecordFormat, path, { maxRecordBytes })).map((record) =>
      isError(record) ? record.code : 'record',
    );
  t.deepEqual(await codes(8), ['ERR_LIMIT']);
  t.deepEqual(await codes(9), ['record', 'ERR_LIMIT']);
  t.deepEqual(await codes(Infinity), ['record', 'ERR_LIMIT']);
});

test('records do not depend on the cuts, even if they hold TFRecords themselves', async (t) => {
  const records = [...recordsOf(plain.path), readFileSync(plain.path), Buffer.alloc(0)];
  const path = createFile(t, 'nested', frame(records));
  for (const span of [7, 50, 333]) {
    t.deepEqual(await readThrough(tfrecordFormat, path, {}, { span, isSplit: true }), records);
  }
});

test('a shard has the bytes that TensorFlow writes', async (t) => {
  const [first, ...texts] = recordsOf(plain.path);
  const bytes = await encode([first, String(texts[0]), ...texts.slice(1)]);
  t.deepEqual(bytes, readFileSync(plain.path));
});

test('a shard takes dtypes from the spec', async (t) => {
  const bytes = await encode([{ id: 16_777_217, x: 1 }], { id: { dtype: 'int32', shape: [] } });
  t.deepEqual(bytes, frame([encodeExample({ id: 16_777_217n, x: 1 })]));
});

test('a shard refuses other values by element and field', async (t) => {
  await t.throwsAsync(encode(['', 7]), { message: /element 41 .* but is 7/ });
  await t.throwsAsync(encode([{ a: null }]), { message: /element 40 .* "a" is null/ });
});

test('Examples are encoded, read, parsed and resumed in the pool', async (t) => {
  const rows = Array.from({ length: 600 }, (_, i) => ({ id: BigInt(i), pad: 'x'.repeat(i) }));
  const path = createFile(t, 'rows.tfrecord', await encode(rows));
  const features = { id: { dtype: 'int64', shape: [] }, pad: { dtype: 'bytes' } } as const;
  const batches = readTFRecords(path)
    .map(parseExample(features))
    .map(encodeExample.with(features))
    .batch(100)
    .map(parseExample({ ...features, gap: { dtype: 'int64', shape: [], default: -1 } }));
  const iterator = batches.iterator({ threads: 1 });
  await iterator.next();
  const restore = iterator.save();
  await iterator.return();
  const rest = await batches.toArray({ threads: 1, restore });
  const column = (pick: (batch: (typeof rest)[0]) => Iterable<unknown>) =>
    rest.flatMap((batch) => [...pick(batch)]).join();
  const left = rows.slice(100);
  t.is(
    column(({ id }) => id.data),
    left.map(({ id }) => id).join(),
  );
  t.is(
    column(({ pad }) => pad.values.data),
    left.map(({ pad }) => pad).join(),
  );
  t.deepEqual(new Set(rest[0].gap.data), new Set([-1n]));
});
