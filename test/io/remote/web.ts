import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, promisify } from 'node:util';
import { deflateSync, gzipSync } from 'node:zlib';
import test, { type ExecutionContext } from 'ava';
import { Dataset, readLines, type MillraceError, type WriteOptions } from '../../../src/index.ts';
import { decodeImage } from '../../../src/kernels/image/index.ts';
import { breakdown } from '../../../src/remote/failure.ts';
import { readWhole } from '../../../src/remote/whole-file.ts';
import { scene } from '../../kernels/image/pictures.ts';
import { readSome } from '../../support/resume.ts';
import { settingsFor } from '../../support/s3-settings.ts';
import { freePorts } from '../../support/servers.ts';
import {
  cutting,
  delayed,
  serveFiles,
  WebServer,
  type Handler,
  type Manners,
} from '../../support/web-server.ts';
import { createFile, createTree, toText } from '../helpers.ts';
import { HERE, snapshot, written } from '../writing/helpers.ts';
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
/** Little is read ahead, so that what follows a change is still to be fetched. */
const SPARING = { ...HERE, memoryBudget: 400_000 };

async function serve(t: ExecutionContext, handler: Handler): Promise<WebServer> {
  const server = await WebServer.start(handler);
  t.teardown(() => server.stop());
  return server;
}

const one = (bytes: Buffer | string, manners?: Manners, name = 'a.txt'): Handler =>
  serveFiles(new Map([[name, Buffer.from(bytes)]]), manners);

const isText = (t: ExecutionContext, lines: readonly string[], expected = LINES): void =>
  void t.true(toText(lines) === toText(expected), 'The lines are those of the file.');

const MANNERS: Record<string, Manners> = {
  'takes ranges': {},
  'has no ETags': { tag: 'none' },
  'ignores ranges': { ignoresRanges: true, tag: 'weak' },
  'tells neither a length nor an ETag': { ignoresRanges: true, hidesLength: true, tag: 'none' },
};

for (const [name, manners] of Object.entries(MANNERS)) {
  test(`every reader gives the local elements and failures from a server that ${name}`, async (t) => {
    for (const [format, read] of Object.entries(READERS)) {
      const folder = join(FORMATS, format);
      const files = filesIn(folder);
      const { url } = await serve(t, cutting(serveFiles(files, manners), 0.1));
      const from = (root: string) =>
        outcomesOf(read([...files.keys()].map((file) => `${root}/${file}`)), root, HERE);
      t.deepEqual(await from(url), await from(folder), format);
    }
  });

  test(`a restore goes on in a file from a server that ${name}, unless the file has changed`, async (t) => {
    const server = await serve(t, one(TEXT, manners));
    const lines = readLines(`${server.url}/a.txt`);
    const iterator = lines.iterator(HERE);
    await readSome(iterator, 20_000);
    const restore = iterator.save();
    await iterator.return();
    isText(t, await lines.toArray({ ...POOL, restore }), LINES.slice(20_000));
    server.handler = one(OTHER_TEXT, manners);
    await t.throwsAsync(lines.toArray({ ...HERE, restore }), { code: 'ERR_CHECKPOINT_MISMATCH' });
  });
}

for (const tag of ['strong', 'weak', 'none'] as const) {
  for (const [change, bytes] of Object.entries({
    edited: OTHER_TEXT,
    shortened: TEXT.subarray(0, 9),
  })) {
    test(`a file that is ${change} while it is read fails, with a ${tag} ETag`, async (t) => {
      const server = await serve(t, one(TEXT, { tag }));
      const iterator = readLines(`${server.url}/a.txt`).iterator(SPARING);
      await iterator.next();
      server.handler = one(bytes, { tag });
      await t.throwsAsync(readSome(iterator, Infinity), {
        code: 'ERR_DATA_LOSS',
        message: /changed/,
      });
    });
  }
}

const WRITTEN: WriteOptions[] = [
  { format: 'tfrecord' },
  { format: 'parquet', compression: 'none' },
  { format: 'webdataset' },
  { format: 'jsonl', compression: 'gzip' },
  { format: 'msgpack', compression: 'zstd' },
];

for (const options of WRITTEN) {
  test(`a slow server that cuts connections gives a ${options.format} folder's elements`, async (t) => {
    const rows = Dataset.range(1500).map((id) => ({
      cls: id,
      txt: Array.from({ length: 300 }, (_, i) => Math.imul(id + 1, i * 2_654_435_761) >>> 8).join(),
    }));
    const folder = await written(t, rows, { ...options, shardSize: 1000 });
    const server = await serve(t, delayed(cutting(serveFiles(filesIn(folder)), 0.3), 50));
    const [remote, local] = await Promise.all(
      [server.url, folder].map((root) => Dataset.load(root, { cycleLength: 2 }).toArray(POOL)),
    );
    t.is(remote.length, 1500);
    t.true(isDeepStrictEqual(remote, local));
  });
}

test('a cut transfer goes on from the byte that it had reached', async (t) => {
  const files = one(TEXT.subarray(0, TEXT.indexOf('\n', 2500) + 1));
  const server = await serve(t, async (request) => ({ ...(await files(request)), cutAt: 100 }));
  const lines = await readLines(`${server.url}/a.txt`).toArray(HERE);
  isText(t, lines, LINES.slice(0, 27));
  const starts = server.requests.slice(1).map(({ headers }) => parseInt(headers.range!.slice(6)));
  t.deepEqual(
    starts,
    Array.from({ length: 26 }, (_, i) => i * 100),
  );
});

test('a server may send less of a range than was asked for', async (t) => {
  const files = one(TEXT);
  const server = await serve(t, (request) => {
    const [start, last] = request.headers.range!.slice(6).split('-').map(Number);
    request.headers.range = `bytes=${start}-${Math.min(last, start + 100_000)}`;
    return files(request);
  });
  isText(t, await readLines(`${server.url}/a.txt`).toArray(HERE));
});

test('a large file is fetched once from a server that ignores ranges', async (t) => {
  const server = await serve(
    t,
    one(Buffer.concat([TEXT, TEXT, TEXT, TEXT]), { ignoresRanges: true }),
  );
  const lines = readLines(`${server.url}/a.txt`);
  t.is(await lines.count(POOL), 4 * LINES.length);
  t.is(server.requests.length, 3, 'One finds the file, one opens it, and one reads it.');
  await t.throwsAsync(lines.globalShuffle().toArray(HERE), {
    code: 'ERR_UNSUPPORTED',
    message: /its server ignores ranges/,
  });
});

test('globalShuffle gives the local order, and restores', async (t) => {
  const { url } = await serve(t, cutting(one(TEXT), 0.1));
  const shuffled = (path: string) => readLines(path).globalShuffle({ seed: 3 }).take(400);
  const expected = await shuffled(createFile(t, 'a.txt', TEXT)).toArray(HERE);
  const iterator = shuffled(`${url}/a.txt`).iterator(POOL);
  const first = await readSome(iterator, 100);
  const restore = iterator.save();
  await iterator.return();
  t.deepEqual(
    [...first, ...(await shuffled(`${url}/a.txt`).toArray({ ...HERE, restore }))],
    expected,
  );
});

test('what is read ahead keeps within the memory budget', async (t) => {
  const server = await serve(t, one(TEXT));
  const iterator = readLines(`${server.url}/a.txt`).iterator(SPARING);
  for (let taken = 0; taken < LINES.length; taken += 3000) {
    await readSome(iterator, 3000);
    const ends = server.requests.map(({ headers }) => Number(headers.range!.split('-')[1]));
    const consumed = Buffer.byteLength(toText(LINES.slice(0, taken + 3000)));
    t.true(Math.max(...ends) <= consumed + SPARING.memoryBudget + 200_000);
  }
  await iterator.return();
});

test('several ranges of one file are on their way at once', async (t) => {
  const files = one(TEXT);
  const held: (() => void)[] = [];
  const server = await serve(t, async (request) => {
    const isFirst = request.headers.range!.startsWith('bytes=0-');
    if (!isFirst && held.length < 3) {
      await new Promise<void>(
        (release) => held.push(release) === 3 && held.forEach((each) => each()),
      );
    }
    return files(request);
  });
  isText(t, await readLines(`${server.url}/a.txt`).toArray(HERE));
});

test('a Content-Encoding is undone, once', async (t) => {
  const read = async (name: string, bytes: Buffer, encoding: string): Promise<string[]> =>
    readLines(`${(await serve(t, one(bytes, { encoding }, name))).url}/${name}?x=1`).toArray(HERE);
  isText(t, await read('a.txt', gzipSync(TEXT), 'gzip'));
  t.deepEqual(await read('a.txt.gz', gzipSync('x'), 'gzip'), ['x']);
  t.deepEqual(await read('a.txt.gz', gzipSync('x'), 'identity'), ['x']);
  t.deepEqual(await read('a.txt', deflateSync('x'), 'deflate'), ['x']);
  t.deepEqual(await read('a.txt', Buffer.from('x'), 'UTF-8'), ['x']);
  await t.throwsAsync(read('a.txt', Buffer.from('x'), 'br'), { code: 'ERR_UNSUPPORTED' });
  await t.throwsAsync(read('a.zst', gzipSync('x'), 'gzip'), { code: 'ERR_UNSUPPORTED' });
});

test('redirects are followed, and a password goes only to its own origin', async (t) => {
  const other = await serve(t, one(TEXT));
  const server = await serve(t, ({ url }) => ({
    status: 302,
    headers: {
      location:
        { '/1': `${server.url}/2`, '/2': `${other.url}/a.txt`, '/3': 'file:///a' }[url!] ?? url,
    },
  }));
  const root = server.url.replace('//', '//me:p%40ss@');
  isText(t, await readLines(`${root}/1`).toArray(HERE));
  const given = ({ requests }: WebServer) =>
    new Set(requests.map(({ headers }) => headers.authorization));
  t.deepEqual(given(server), new Set([`Basic ${btoa('me:p@ss')}`]));
  t.deepEqual(given(other), new Set([undefined]));
  await t.throwsAsync(readLines(`${root}/3`).toArray(HERE), {
    message: /redirects to no HTTP URL/,
  });
  await t.throwsAsync(readLines(`${root}/loop`).toArray(HERE), {
    message: /redirects more than 10/,
  });
});

test('a redirect may name a file in UTF-8 without escapes', async (t) => {
  const files = one('x', {}, 'é.txt');
  const headers = { location: Buffer.from('/é.txt').toString('latin1') };
  const { url } = await serve(t, (request) =>
    request.url === '/old' ? { status: 302, headers } : files(request),
  );
  t.deepEqual(await readLines(`${url}/old`).toArray(HERE), ['x']);
});

test('a process that is out of descriptors has met a limit, and not a missing file', (t) => {
  const thrown = Object.assign(new Error('connect EMFILE'), { code: 'EMFILE' });
  t.like(breakdown(thrown), { kind: 'ERR_LIMIT', isTransient: true });
});

test('throttling is waited out, for as long as Retry-After says', async (t) => {
  const files = one('x');
  const times: number[] = [];
  const answers = [
    { status: 429, headers: { 'retry-after': '1' } },
    { status: 503 },
    { status: 500 },
  ];
  const server = await serve(
    t,
    (request) => answers[times.push(performance.now()) - 1] ?? files(request),
  );
  t.deepEqual(await readLines(`${server.url}/a.txt`).toArray(HERE), ['x']);
  t.true(times[1] - times[0] >= 1000);
  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  server.handler = () => ({ status: 429, headers: { 'retry-after': tomorrow } });
  await t.throwsAsync(readLines(`${server.url}/a.txt`).toArray(HERE), {
    code: 'ERR_LIMIT',
    message: /429 .* a pause of 86\d+ seconds/,
  });
});

test('an abort ends the requests that are waiting', async (t) => {
  const files = one(TEXT);
  const controller = new AbortController();
  const closings: Promise<unknown>[] = [];
  const server = await serve(t, (request) => {
    if (request.headers.range!.startsWith('bytes=0-')) return files(request);
    closings.push(new Promise((resolve) => request.socket.once('close', resolve)));
    controller.abort(new Error('Enough.'));
    return { status: 200, cutAt: -1, stalls: true };
  });
  const reading = readLines(`${server.url}/a.txt`).toArray({ ...POOL, signal: controller.signal });
  await t.throwsAsync(reading, { message: 'Enough.' });
  await Promise.all(closings);
});

function withSettings(t: ExecutionContext, settings: Record<string, string>): void {
  Object.assign(process.env, settings);
  t.teardown(() => Object.keys(settings).forEach((name) => delete process.env[name]));
}

test.serial('a request that stalls is made again, before or in its body', async (t) => {
  withSettings(t, { MILLRACE_STORAGE_TIMEOUT_MS: '150' });
  const files = one('first\nsecond\n');
  const server = await serve(t, async (request) => {
    const cutAt = [undefined, -1, 3][server.requests.length - 1];
    return { ...(await files(request)), cutAt, stalls: true };
  });
  t.deepEqual(await readLines(`${server.url}/a.txt`).toArray(HERE), ['first', 'second']);
  t.regex(server.requests.at(-1)!.headers.range!, /^bytes=3-/);
});

test.serial('the time for which this thread is blocked does not count as a stall', async (t) => {
  withSettings(t, { MILLRACE_STORAGE_TIMEOUT_MS: '150', MILLRACE_STORAGE_ATTEMPTS: '1' });
  const files = one('x');
  const { url } = await serve(t, (request) => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 270);
    return files(request);
  });
  t.is(String(await readWhole(`${url}/a.txt`)), 'x');
});

test.serial('a server that never answers well gives a clear error', async (t) => {
  withSettings(t, { MILLRACE_STORAGE_TIMEOUT_MS: '200', MILLRACE_STORAGE_ATTEMPTS: '2' });
  const server = await serve(t, () => ({ status: 200, cutAt: -1, stalls: true }));
  const read = (root = server.url) => readLines(`${root}/a.txt`).toArray(HERE);
  await t.throwsAsync(read(), { code: 'ERR_TIMEOUT', message: /sent nothing for 200 ms/ });
  delete process.env.MILLRACE_STORAGE_TIMEOUT_MS;
  const codes = {
    404: 'ERR_NOT_FOUND',
    403: 'ERR_NOT_FOUND',
    503: 'ERR_LIMIT',
    502: 'ERR_TIMEOUT',
  };
  for (const [status, code] of Object.entries(codes)) {
    server.handler = () => ({ status: Number(status) });
    await t.throwsAsync(read(), { code, message: /a\.txt/ });
  }
  const [port] = await freePorts(1);
  await t.throwsAsync(read(`http://127.0.0.1:${port}`), {
    code: 'ERR_TIMEOUT',
    message: /ECONNREFUSED.* attempt 2, and the last/,
  });
  process.env.MILLRACE_STORAGE_ATTEMPTS = 'many';
  await t.throwsAsync(read(), {
    code: 'ERR_INVALID_ARGUMENT',
    message: /MILLRACE_STORAGE_ATTEMPTS/,
  });
});

test('an outage that onError rethrows loses no line', async (t) => {
  const server = await serve(t, one(TEXT));
  const onError = (error: MillraceError): Promise<never> => Promise.reject(error);
  const lines = readLines(`${server.url}/a.txt`).ignoreErrors({ onError });
  const iterator = lines.iterator(SPARING);
  await iterator.next();
  server.handler = () => ({ status: 503, headers: { 'retry-after': '1000' } });
  await t.throwsAsync(readSome(iterator, Infinity), { code: 'ERR_LIMIT' });
  server.handler = one(TEXT);
  const rest = await lines.toArray({ ...HERE, restore: iterator.save() });
  isText(t, rest, LINES.slice(iterator.position));
});

const signed = ({ url }: WebServer, name: string, secret: string): string =>
  `${url.replace('//', `//me:${secret}@`)}/${name}?X-Amz-Signature=${secret}`;

test('a URL that is signed afresh restores, and an expired one says so', async (t) => {
  const files = serveFiles(
    new Map([
      ['a.gz', gzipSync('1\n2\n')],
      ['b.txt', Buffer.from('3')],
    ]),
  );
  const server = await serve(t, (request) =>
    request.url!.endsWith('old') ? { status: 403 } : files(request),
  );
  const lines = (secret: string) =>
    readLines(['a.gz', 'b.txt'].map((name) => signed(server, name, secret)));
  const iterator = lines('hunter2').iterator(HERE);
  await iterator.next();
  const restore = iterator.save();
  await iterator.return();
  t.false(Buffer.from(restore).includes('hunter2'));
  t.deepEqual(await lines('fresh').toArray({ ...HERE, restore }), ['2', '3']);
  await t.throwsAsync(lines('old').toArray({ ...HERE, restore }), {
    code: 'ERR_NOT_FOUND',
    message: /403/,
  });
});

test('no error, manifest or cache shows a password or a signature', async (t) => {
  const files = new Map([
    ['a.txt', Buffer.from('ok\n\xFF\n', 'latin1')],
    ['b.gz', Buffer.from('no')],
  ]);
  const server = await serve(t, serveFiles(files));
  const urls = ['a.txt', 'b.gz', 'missing'].map((name) => signed(server, name, 'hunter2'));
  const fail = (): never => {
    throw new Error('No.');
  };
  const failing = [
    ...urls.map((url) => () => readLines(url)),
    () => readLines(urls[0]).globalShuffle(),
    () => readLines(urls[0]).map(fail),
    () => Dataset.from(urls).map(fail),
    () => Dataset.from(urls).map(decodeImage({ size: [2, 2] })),
    () => Dataset.load(urls[2]),
    () => readLines('*', { cwd: urls[2] }),
    () => Dataset.range(1).cache(urls[2]),
    () => readLines('http://me:a/hunter2@127.0.0.1/x'),
    () => readLines('ftp://me:hunter2@127.0.0.1/x'),
    () => readLines('s3://key:a/hunter2@bucket/x'),
  ];
  for (const build of failing) {
    const error = await t.throwsAsync<MillraceError>(async () => build().toArray(HERE));
    t.notRegex(exposed(error), /hunter2/);
  }
  const cache = createTree(t);
  const lines = readLines(Dataset.from(urls)).cache(cache).ignoreErrors();
  const folder = await written(t, lines);
  t.regex(snapshot(folder)['rejects.jsonl'], /line 2 of http:\/\/127.0.0.1:\d+\/a.txt: /);
  const stored = await Dataset.listFiles([`${cache}/**`, `${folder}/*`]).toArray();
  t.true(stored.length > 4);
  for (const path of stored) t.notRegex(readFileSync(path, 'latin1'), /hunter2/, path);
});

test('a cache notices that a file on the web has changed', async (t) => {
  const server = await serve(t, one('1'));
  const url = signed(server, 'a.txt', 'secret');
  for (const files of [url, Dataset.from([url])]) {
    let calls = 0;
    const cache = createTree(t);
    const read = () =>
      readLines(files)
        .map((line) => (calls++, line))
        .cache(cache)
        .toArray(HERE);
    server.handler = one('1');
    t.deepEqual([await read(), await read(), calls], [['1'], ['1'], 1]);
    server.handler = one('2');
    t.deepEqual(await read(), ['2']);
  }
});

test('decodeImage takes a URL', async (t) => {
  const jpeg = await scene([40, 60]).jpeg().toBuffer();
  const plain = await serve(t, cutting(one(jpeg, {}, 'a b.jpg'), 0.3));
  const encoded = await serve(t, one(gzipSync(jpeg), { encoding: 'gzip' }, 'a.jpg'));
  const decode = decodeImage({ size: [8, 8] });
  const inputs = Dataset.from([jpeg, `${plain.url}/a b.jpg`, `${encoded.url}/a.jpg`]);
  const [expected, ...images] = await inputs.map(decode).toArray(POOL);
  t.deepEqual(images, [expected, expected]);
  const missing = Dataset.of(`${encoded.url}/b.jpg`).map(decode);
  await t.throwsAsync(missing.toArray(HERE), { code: 'ERR_NOT_FOUND', message: /b\.jpg.* 404/ });
});

test('a web server is neither listed nor written to', async (t) => {
  const { url } = await serve(t, one('1'));
  await t.throwsAsync(readLines(`${url}/*.txt`).toArray(HERE), { message: /cannot be listed/ });
  await t.throwsAsync(Dataset.range(1).write(`${url}/out`), { code: 'ERR_UNSUPPORTED' });
  t.deepEqual(await readLines('a.txt', { cwd: new URL(url) }).toArray(HERE), ['1']);
});

test('only s3:// needs the S3 client, and a program that leaves a file open still ends', async (t) => {
  const { url } = await serve(
    t,
    one(gzipSync(Buffer.concat([TEXT, TEXT, TEXT]), { level: 0 }), {}, 'a.gz'),
  );
  const program = fileURLToPath(new URL('without-client.js', import.meta.url));
  const env = { ...process.env, ...settingsFor(url) };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [program, url], { env });
  t.regex(stdout, /^10000\nERR_UNSUPPORTED .* Run: npm install @aws-sdk\/client-s3\n$/);
  t.is(stderr, '');
});
