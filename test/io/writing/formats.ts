import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, inflateSync } from 'node:zlib';
import test from 'ava';
import { Dataset, Tensor, type MillraceError } from '../../../src/index.ts';
import { frame, HEADER_BYTES } from '../../../src/io/msgpack/block.ts';
import { msgpackFormat } from '../../../src/io/msgpack/format.ts';
import { msgpackShards } from '../../../src/io/msgpack/shards.ts';
import { createFile, createTree, readThrough } from '../helpers.ts';
import { HERE, interrupt, snapshot, written } from './helpers.ts';
import { samples } from './samples.ts';

const listed = (elements: unknown[]): Dataset<unknown> => Dataset.fromGenerator(() => elements);

for (const threads of [0, 2]) {
  test(`msgpack: keeps any element, on ${threads} threads`, async (t) => {
    const loop: Record<string, unknown> = { tensor: Tensor.from([1]) };
    loop.self = loop;
    const large = new Tensor('float32', new Float32Array(2000).fill(0.1), [2, 1000]);
    const deep = Array.from({ length: 150 }).reduce((inner) => [inner], Tensor.from([1]));
    const elements = [...samples(), new RangeError('Kept.'), /(a)/.exec('a'), large, loop, deep];
    const folder = await written(t, listed(elements), { threads, shardSize: 2 });
    t.deepEqual(await Dataset.load(folder).toArray({ threads }), elements);
  });
}

test('msgpack: reads the same wherever a file is cut, and finds damage', async (t) => {
  const encode = async (elements: unknown[]): Promise<Uint8Array> =>
    (await msgpackShards.encode(elements, { first: 0, spec: undefined, compression: undefined }))
      .bytes;
  const decoy = frame(Buffer.alloc(HEADER_BYTES + 3));
  const blocks = await Promise.all([[1, 2], [decoy], ['a']].map(encode));
  const bytes = Buffer.concat(blocks);
  const path = createFile(t, 'part.msgpack', bytes);
  for (const span of [7, 40, 1000]) {
    t.deepEqual(await readThrough(msgpackFormat, path, {}, { span, isSplit: true }), [
      1,
      2,
      decoy,
      'a',
    ]);
  }
  const flipped = (at: number): Uint8Array => bytes.map((byte, i) => (i === at ? byte ^ 1 : byte));
  const last = bytes.length - blocks[2].length;
  for (const damaged of [
    flipped(last + 7),
    flipped(last + 20),
    bytes.subarray(0, last + 3),
    bytes.subarray(0, -1),
  ]) {
    writeFileSync(path, damaged);
    const records = await readThrough(msgpackFormat, path);
    t.is((records.pop() as MillraceError).code, 'ERR_DATA_LOSS');
    t.deepEqual(records, [1, 2, decoy]);
  }
});

test('jsonl: spells what JSON.stringify would refuse or change', async (t) => {
  const elements = [
    { id: 2n ** 64n, unset: undefined, text: 'a\nb', at: new Date(0) },
    [Tensor.from([[1n], [2n]]), Tensor.from(true), Tensor.from([7], 'uint8'), Float32Array.of(0.5)],
    [-0, 2 ** 60, null, { ['__proto__']: 1n }],
  ];
  const folder = await written(t, listed(elements), { format: 'jsonl' });
  t.is(
    readFileSync(join(folder, 'part-00000.jsonl'), 'utf8'),
    '{"id":18446744073709551616,"text":"a\\nb","at":"1970-01-01T00:00:00.000Z"}\n' +
      '[[[1],[2]],true,[7],[0.5]]\n' +
      '[-0.0,1.152921504606847e+18,null,{"__proto__":1}]\n',
  );
});

test('write: a value that the format cannot hold names its element and field', async (t) => {
  const loop: unknown[] = [];
  loop.push(loop, loop);
  const deep = Array.from({ length: 300 }).reduce((inner) => [inner], 0);
  const cases = [
    ['jsonl', { score: NaN }, '"score" is NaN'],
    ['jsonl', { a: [Tensor.from([0, Infinity])] }, '"a[0][1]" is Infinity'],
    ['jsonl', { image: Buffer.of(1) }, '"image" is bytes'],
    ['jsonl', { tags: new Set() }, '"tags" is an instance of Set'],
    ['jsonl', { at: new Date(NaN) }, '"at" is an invalid Date'],
    ['jsonl', [1, undefined], '"[1]" is undefined'],
    ['jsonl', undefined, 'it is undefined'],
    ['jsonl', loop, '"[0]" is a circular reference'],
    ['msgpack', { call: Math.abs }, '"call" is [Function: abs]'],
    ['msgpack', { deep }, '"deep[0]'],
  ] as const;
  for (const [format, value, words] of cases) {
    const attempt = listed([0, 1, 2, value]).write(createTree(t), { ...HERE, format });
    const error = await t.throwsAsync(attempt);
    t.like(error, { code: 'ERR_INVALID_ARGUMENT', node: 'write', index: 3 });
    t.true(error.message.includes('element 3') && error.message.includes(words), error.message);
  }
});

for (const [compression, extension, expand] of [
  ['gzip', 'gz', gunzipSync],
  ['zlib', 'zz', inflateSync],
  ['zstd', 'zst', undefined],
] as const) {
  test(`write: pieces that ${compression} compresses apart make one stream`, async (t) => {
    const lines = ['a', 'я', 'c'].map((letter) => letter.repeat(150_000));
    const folder = await written(t, listed(lines), { format: 'jsonl', compression });
    const name = `part-00000.jsonl.${extension}`;
    t.deepEqual(readdirSync(folder).toSorted(), ['manifest.json', name]);
    t.deepEqual(await Dataset.load(folder).toArray(HERE), lines);
    const text = lines.map((line) => `"${line}"\n`).join('');
    if (expand) t.is(expand(readFileSync(join(folder, name))).toString(), text);
  });
}

const bytesOf = (id: number): Buffer => Buffer.from(`row ${id}`);

for (const [format, extension, toElement] of [
  ['tfrecord', 'tfrecord.gz', bytesOf],
  ['webdataset', 'tar.gz', (id: number) => ({ __key__: `k${id}`, bin: bytesOf(id) })],
  ['parquet', 'parquet', (id: number) => ({ id: BigInt(id), text: `row ${id}` })],
] as const) {
  test(`write: ${format} resumes to the same bytes, and loads`, async (t) => {
    const elements = [0, 1, 2].map((id) => toElement(id));
    const options = { ...HERE, format, compression: 'gzip', shardSize: 2 } as const;
    const folder = createTree(t);
    await interrupt(listed(elements), folder, 1, options);
    await listed(elements).write(folder, options);
    const files = snapshot(folder);
    t.true(`part-00001.${extension}` in files);
    t.deepEqual(files, snapshot(await written(t, listed(elements), options)));
    t.deepEqual(await Dataset.load(folder).toArray(HERE), elements);
  });
}
