import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Dataset, readLines } from '../../../src/index.ts';
import { listFiles } from '../../../src/io/list-files.ts';
import { decodeImage } from '../../../src/kernels/image/index.ts';
import { listFolder } from '../../../src/remote/s3-listing.ts';
import { adoptSettings } from '../../../src/remote/settings.ts';
import { scene } from '../../kernels/image/pictures.ts';
import { readSome } from '../../support/resume.ts';
import { settingsFor, useEndpoint } from '../../support/s3-settings.ts';
import { cutting, delayed, serveFiles, WebServer } from '../../support/web-server.ts';
import { CASES, TREE, WIDE_CASES, WIDE_TREE } from '../globs.ts';
import { toText } from '../helpers.ts';
import { HERE } from '../writing/helpers.ts';
import { meddle, proxy, requestsTo, s3, test, xmlError } from './bucket.ts';
import {
  exposed,
  filesIn,
  FORMATS,
  LINES,
  OTHER_TEXT,
  outcomesOf,
  READERS,
  TEXT,
} from './samples.ts';

const POOL = { threads: 2 };

const tree = (names: readonly string[]): Promise<string> =>
  s3.folder(names.map((name) => [name, name]));

test('globs match in a bucket as they do on a disk', async (t) => {
  for (const [names, cases] of [
    [TREE, CASES],
    [WIDE_TREE, WIDE_CASES],
  ] as const) {
    const cwd = await tree(names);
    for (const [patterns, files] of cases) {
      const expected = files.map((file) => `${cwd}/${file}`);
      t.deepEqual(await listFiles(patterns, { cwd, allowEmpty: true }), expected, patterns.join());
    }
  }
});

test('keys may have spaces, plus signs, escapes and Unicode, and folder markers are no files', async (t) => {
  const names = ['#1?.txt', '100%25.txt', 'a b+c&d=é😀.txt', 'sub dir+/<x>.txt'];
  const folder = await tree(names);
  await Promise.all([s3.put(`${folder}/marker/`, ''), s3.put(`${folder}/zero.txt`, '')]);
  const paths = [...names, 'zero.txt'].map((name) => `${folder}/${name}`);
  t.deepEqual(await Dataset.listFiles(`${folder}/**`).toArray(), paths);
  t.deepEqual(await readLines(paths).toArray(HERE), names);
  const byUrl = readLines(new URL(paths[2]));
  t.deepEqual(await Dataset.deserialize(byUrl.serialize()).toArray(HERE), [names[2]]);
  await t.throwsAsync(readLines(`${folder}/sub dir+`).toArray(HERE), {
    message: /is a folder: write/,
  });
});

test('a listing takes every page, and asks only for what can match', async (t) => {
  const folder = await s3.folder();
  const keys = ['a/1', 'b//2', 'b/../3', 'b/c/4', 'b/c/'].map(
    (name) => `${folder.slice(10)}/part-${name}`,
  );
  meddle(folder, () => ({ method, url }) => {
    if (method === 'HEAD') return { status: 404 };
    const at = Number(new URLSearchParams(url!.split('?')[1]).get('continuation-token'));
    const more = `<IsTruncated>true</IsTruncated><NextContinuationToken>${at + 1}</NextContinuationToken>`;
    const contents =
      at < keys.length
        ? `${more}<Contents><Key>${keys[at]}</Key></Contents>`
        : '<IsTruncated>false</IsTruncated>';
    return { status: 200, body: Buffer.from(`<ListBucketResult>${contents}</ListBucketResult>`) };
  });
  const found = await listFiles(['**'], { cwd: folder });
  t.deepEqual(
    found,
    ['a/1', 'b//2', 'b/c/4'].map((name) => `${folder}/part-${name}`),
  );
  t.is(requestsTo(folder).length, 1 + keys.length + 1);

  const real = await tree(['train-1', 'train-2', 'train-3', 'val-1', 'deep/er']);
  t.is((await listFiles([`${real}/train-{1..200}`])).length, 3);
  const listings = requestsTo(real).filter(({ url }) => url!.includes('list-type'));
  t.regex(listings.at(-1)!.url!, /prefix=folder-\d+%2Ftrain-(&|$)/);
  t.true(requestsTo(real).length <= 3);
  const paged = await listFolder(real, { isDeep: true, pageSize: 2 });
  t.deepEqual(
    paged.files.map(({ name }) => name),
    ['deep/er', 'train-1', 'train-2', 'train-3', 'val-1'],
  );
});

test('every reader gives the local elements and failures from a bucket', async (t) => {
  const compare = async ([format, read]: (typeof readers)[number]): Promise<void> => {
    const local = join(FORMATS, format);
    const files = [...filesIn(local)].filter((_, i) => i % 3 === 0);
    const from = (root: string) =>
      outcomesOf(read(files.map(([name]) => `${root}/${name}`)), root, HERE);
    t.deepEqual(await from(await s3.folder(files)), await from(local), format);
  };
  const readers = Object.entries(READERS);
  await Promise.all(readers.map(compare));
});

test('a bucket that is slow, throttles and cuts connections gives the same lines', async (t) => {
  const folder = await s3.folder([
    ['a.txt', TEXT],
    ['b.txt.gz', gzipSync(TEXT)],
  ]);
  await s3.put(`${folder}/c.txt`, gzipSync('last\n'), 'gzip');
  let count = 0;
  meddle(folder, (forward) => {
    const unreliable = delayed(cutting(forward, 0.25), 50);
    return (request) => (count++ % 5 === 1 ? xmlError(503, 'SlowDown') : unreliable(request));
  });
  const lines = await readLines(`${folder}/*`).toArray(POOL);
  t.true(toText(lines) === toText([...LINES, ...LINES, 'last']));
});

test('an object that is replaced is noticed, while it is read and across a restore', async (t) => {
  const [folder, copy] = await Promise.all([0, 1].map(() => s3.folder([['a.txt', TEXT]])));
  const iterator = readLines(`${folder}/*.txt`).iterator({ ...HERE, memoryBudget: 400_000 });
  await iterator.next();
  const restore = iterator.save();
  await s3.put(`${folder}/a.txt`, OTHER_TEXT);
  await t.throwsAsync(readSome(iterator, Infinity), { code: 'ERR_DATA_LOSS', message: /changed/ });
  const resumed = (root: string) => readLines(`${root}/*.txt`).toArray({ ...HERE, restore });
  await t.throwsAsync(resumed(folder), { code: 'ERR_CHECKPOINT_MISMATCH' });
  t.is((await resumed(copy)).length, LINES.length - 1);
});

test('globalShuffle and decodeImage read from a bucket', async (t) => {
  const jpeg = await scene([40, 60]).jpeg().toBuffer();
  const folder = await s3.folder([
    ['a.txt', 'a\nb\nc'],
    ['b.txt', 'd\ne'],
    ['a+b.jpg', jpeg],
  ]);
  const shuffled = <T>(lines: Dataset<T>) => lines.globalShuffle({ seed: 1 }).toArray(HERE);
  t.deepEqual(
    await shuffled(readLines(`${folder}/*.txt`)),
    await shuffled(Dataset.from(['a', 'b', 'c', 'd', 'e'])),
  );
  const decoded = (inputs: Dataset<string | Uint8Array>) =>
    inputs.map(decodeImage({ size: [8, 8] })).toArray(HERE);
  t.deepEqual(await decoded(Dataset.listFiles(`${folder}/*.jpg`)), await decoded(Dataset.of(jpeg)));
});

test('what is missing is named', async (t) => {
  const folder = await s3.folder();
  const messages = {
    [`${folder}/a.txt`]: /No file matches "s3:.*a\.txt"\.$/,
    [`${folder}/*.txt`]: /No file matches/,
    's3://no-such-bucket/*': /Cannot list s3:\/\/no-such-bucket: .*NoSuchBucket/,
  };
  for (const [pattern, message] of Object.entries(messages)) {
    await t.throwsAsync(readLines(pattern).toArray(HERE), { code: 'ERR_NOT_FOUND', message });
  }
  await t.throwsAsync(readLines(Dataset.of(`${folder}/b`)).toArray(HERE), {
    code: 'ERR_NOT_FOUND',
    message: /NoSuchKey/,
  });
  await t.throwsAsync(Dataset.load(folder).toArray(HERE), { code: 'ERR_NOT_FOUND' });
  t.throws(() => readLines('s3://*/a'), { code: 'ERR_INVALID_ARGUMENT' });
});

test.serial(
  'wrong or missing credentials give a clear error that shows none of them',
  async (t) => {
    t.teardown(() => useEndpoint(proxy.url));
    const folder = 's3://data/unused';
    const read = () => readLines(`${folder}/*`).toArray(HERE);
    Object.assign(process.env, { AWS_SECRET_ACCESS_KEY: 'hunter2', AWS_SESSION_TOKEN: 'hunter3' });
    const error = await t.throwsAsync(read(), { code: 'ERR_NOT_FOUND', message: /403/ });
    t.notRegex(exposed(error), /hunter/);
    await t.throwsAsync(Dataset.range(1).write(`${folder}/out`, HERE), {
      code: 'ERR_INVALID_ARGUMENT',
      message: /403/,
    });
    delete process.env.AWS_SECRET_ACCESS_KEY;
    await t.throwsAsync(read(), {
      code: 'ERR_INVALID_ARGUMENT',
      message: /no credentials were found/,
    });
  },
);

test.serial('pool threads follow the settings as they are when a pass starts', async (t) => {
  t.teardown(() => useEndpoint(proxy.url));
  const read = async (text: string, settings: object): Promise<IncomingMessage> => {
    const server = await WebServer.start(serveFiles(new Map([['data/a', Buffer.from(text)]])));
    t.teardown(() => server.stop());
    adoptSettings({ ...settingsFor(server.url), ...settings });
    t.deepEqual(await readLines(Dataset.of('s3://data/a')).toArray({ threads: 1 }), [text]);
    return server.requests[0];
  };
  const signed = await read('private', { AWS_REGION: '' });
  t.regex(signed.headers.authorization!, /dummy-key\/\d+\/us-east-1/);
  const anonymous = await read('public', { AWS_ACCESS_KEY_ID: '', MILLRACE_S3_ANONYMOUS: 'true' });
  t.is(anonymous.headers.authorization, undefined);
});
