import { gzipSync } from 'node:zlib';
import test from 'ava';
import { Header, type HeaderData } from 'tar/header';
import { Pax } from 'tar/pax';
import { readWebDataset } from '../../../src/index.ts';
import { webDatasetFormat } from '../../../src/io/webdataset/format.ts';
import { locateSample } from '../../../src/io/webdataset/locate.ts';
import { webDatasetShards } from '../../../src/io/webdataset/shards.ts';
import { asAnswer, fixturesOf, normalized } from '../../support/answers.ts';
import { createFile, readThrough, summarize } from '../helpers.ts';
import { contentsOf, readBytes, seeded, shardOf, withBitFlipped, withCodes } from './support.ts';

const END = Buffer.alloc(1024);

function member(path: string, content = '', data: HeaderData = {}): Buffer {
  const bytes = Buffer.alloc(512 + Math.ceil(content.length / 512) * 512);
  new Header({ path, size: content.length, type: 'File', ...data }).encode(bytes);
  bytes.write(content, 512, 'latin1');
  return bytes;
}

const sample = (key: string, txt = ''): object => ({ __key__: key, txt: Buffer.from(txt) });
const pax = (body: string): Buffer => member('pax', body, { type: 'ExtendedHeader' });

for (const { name, path, answer } of fixturesOf('webdataset')) {
  test(`WebDataset: ${name} gives its answer however it is cut`, async (t) => {
    const samples: { key: string; fields: object }[] = answer.samples;
    const expected = samples.map(({ key, fields }) => ({ __key__: key, ...fields }));
    for (const span of [700, 3000, 100_000]) {
      const records = await readThrough(webDatasetFormat, path, {}, { span, isSplit: true });
      t.deepEqual(asAnswer(records), normalized(expected));
    }
  });
}

const [A, B] = [member('a.txt'), member('b.txt')];
const [a, b] = [sample('a'), sample('b')];

const CASES: [name: string, parts: Buffer[], records: unknown[]][] = [
  [
    'a PAX size',
    [pax('10 size=2\n'), member('a.txt', 'hi', { size: 0 }), END],
    [sample('a', 'hi')],
  ],
  ['a global header', [new Pax({ comment: 'c' }, true).encode(), A, END], [a]],
  ['a global path', [new Pax({ path: 'c.txt' }, true).encode(), A, END], ['ERR_UNSUPPORTED']],
  ['a link that states a size', [member('a.png', '', { type: 'Link', size: 9 }), A, END], [a]],
  ['a sparse file', [pax('22 GNU.sparse.major=1\n'), A, END], ['ERR_UNSUPPORTED']],
  ['a malformed PAX record', [pax('99 path=c.txt\n'), A, END], ['ERR_DATA_LOSS']],
  ['a name that is not UTF-8', [pax('14 path=\xe9.txt\n'), A, B, END], ['ERR_DATA_LOSS', b]],
  ['a field named like the key', [member('a.__key__'), B, END], ['ERR_DATA_LOSS', b]],
  [
    'a huge size in base 256',
    [A, member('b.txt', '', { size: 2 ** 40 })],
    [a, 'ERR_LIMIT', 'ERR_DATA_LOSS'],
  ],
  [
    'a huge extended header',
    [member('pax', '', { type: 'ExtendedHeader', size: 2 ** 30 })],
    ['ERR_LIMIT'],
  ],
  ['no end blocks', [A, B], [a, 'ERR_DATA_LOSS']],
  ['a header that was wiped out', [A, B, Buffer.alloc(512), B, END], [a, 'ERR_DATA_LOSS']],
  ['two archives joined', [A, END, B, END], [a, 'ERR_DATA_LOSS']],
];

for (const [name, parts, records] of CASES) {
  test(`WebDataset: ${name}`, async (t) => {
    t.deepEqual(await readBytes(webDatasetFormat, Buffer.concat(parts)), records);
  });
}

test('WebDataset: a repeated field or a large sample fails alone, at its offset', async (t) => {
  const large = [member('c.x', '12'), member('c.y', '34'), member('c.z')];
  const archive = Buffer.concat([A, member('a.TXT'), member('a.png'), B, ...large, A, END]);
  const failure = (code: string, offset: number) => ({ code, line: undefined, offset });
  for (const path of [
    createFile(t, 'a.tar', archive),
    createFile(t, 'a.tar.gz', gzipSync(archive)),
  ]) {
    for (const span of [512, 100_000]) {
      const cutting = { span, isSplit: true };
      const records = await readThrough(webDatasetFormat, path, { maxRecordBytes: 3 }, cutting);
      t.deepEqual(records.map(summarize), [
        failure('ERR_DATA_LOSS', 0),
        b,
        failure('ERR_LIMIT', 2048),
        a,
      ]);
    }
  }
});

test('WebDataset: a cut or a flipped header bit gives only whole samples, then a failure', async (t) => {
  const samples = ['a', 'é', 'c'].map((key) => ({ ...sample(key), cls: Buffer.alloc(0) }));
  const archive = await shardOf(webDatasetShards, [samples]);
  const next = seeded(3);
  const damaged = [
    ...Array.from({ length: (archive.length - 512) / 32 }, (_, i) => archive.subarray(0, 32 * i)),
    // These are the headers of the last sample, apart from their checksums.
    ...Array.from({ length: 100 }, () =>
      withBitFlipped(archive, 8 * (archive.length - 2048 + 512 * next(2)) + next(8 * 148)),
    ),
  ];
  for (const bytes of damaged) {
    const records = await readBytes(webDatasetFormat, bytes);
    t.is(records.pop(), 'ERR_DATA_LOSS');
    t.deepEqual(records, samples.slice(0, records.length));
  }
});

test('WebDataset: a guess is the first sample at or past its offset', async (t) => {
  const samples = ['a', 'é'.repeat(80), 'c'].map((key) => ({
    __key__: key,
    x: 'x'.repeat(20_000),
    y: '',
  }));
  const archive = await shardOf(webDatasetShards, [samples]);
  const starts = [21_504, 45_056];
  for (let offset = 1; offset < archive.length; offset += 1500) {
    const place = await locateSample(contentsOf(archive), offset, archive.length);
    t.is(
      place?.offset,
      starts.find((start) => start >= offset),
    );
  }
});

test('WebDataset: random samples come back, by any cuts, from threads and after a restore', async (t) => {
  const next = seeded(4);
  const inner = await shardOf(webDatasetShards, [[{ x: '1' }, { x: '2' }]]);
  const samples = Array.from({ length: 120 }, (_, i) => ({
    __key__: `${['', './', 'v1.2//', 'река\n/', 'long/'.repeat(40)][next(5)]}${i}`,
    bin: Buffer.alloc([0, 512, next(9000)][next(3)], i),
    // An archive inside a member leads guesses astray.
    ...(next(4) === 0 && { 'inner.tar': inner, ['__proto__']: Buffer.from('p') }),
  }));
  const archive = await shardOf(webDatasetShards, [samples.slice(0, 7), samples.slice(7)]);
  const path = createFile(t, 'a.tar', archive);
  t.deepEqual(
    withCodes(await readThrough(webDatasetFormat, path, {}, { span: 9000, isSplit: true })),
    samples,
  );

  const dataset = readWebDataset(path);
  const iterator = dataset.iterator({ threads: 0 });
  for (let i = 0; i < 70; i++) await iterator.next();
  const restore = iterator.save();
  await iterator.return();
  t.deepEqual<unknown, unknown>(await dataset.toArray({ restore, threads: 2 }), samples.slice(70));
});
