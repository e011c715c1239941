// What Amazon documents of S3 and the server of the other tests never does, from a stand-in.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import test, { type ExecutionContext } from 'ava';
import { readLines } from '../../../src/index.ts';
import { listFiles } from '../../../src/io/list-files.ts';
import { listFolder } from '../../../src/remote/s3-listing.ts';
import { describeObject } from '../../../src/remote/s3.ts';
import { adoptSettings, currentSettings } from '../../../src/remote/settings.ts';
import { abortUploads, complete, Upload } from '../../../src/remote/upload.ts';
import { readWhole } from '../../../src/remote/whole-file.ts';
import { settingsFor } from '../../support/s3-settings.ts';
import { serveFiles, WebServer, type Answer, type Handler } from '../../support/web-server.ts';
import { createTree } from '../helpers.ts';
import { HERE } from '../writing/helpers.ts';
import { isCompletion, xmlError } from './bucket.ts';

async function standIn(t: ExecutionContext, handler: Handler, settings = {}): Promise<WebServer> {
  const [before, server] = [currentSettings(), await WebServer.start(handler)];
  t.teardown(() => (adoptSettings(before), server.stop()));
  adoptSettings({ ...settingsFor(server.url), ...settings });
  return server;
}

function credentialsFrom(t: ExecutionContext, script: string): object {
  const folder = createTree(t);
  const [program, config] = [join(folder, 'credentials.sh'), join(folder, 'config')];
  writeFileSync(program, script);
  writeFileSync(config, `[default]\ncredential_process = sh ${program}`);
  return { AWS_ACCESS_KEY_ID: '', AWS_CONFIG_FILE: config };
}

/** The last answer is given again and again. */
const inTurn =
  (...answers: Answer[]): Handler =>
  () =>
    answers.length > 1 ? answers.shift()! : answers[0];

const xml = (text: string): Answer => ({ status: 200, body: Buffer.from(text) });

const listing = (...keys: string[]): Answer => {
  const contents = keys.map((key) => `<Contents><Key>${key}</Key></Contents>`).join('');
  return xml(`<ListBucketResult><IsTruncated>false</IsTruncated>${contents}</ListBucketResult>`);
};

const OBJECT: Answer = { ...xml('x'), headers: { etag: '"1"', 'content-length': 1 } };
const COMPLETED = xml(
  '<CompleteMultipartUploadResult><ETag>1</ETag></CompleteMultipartUploadResult>',
);

test.serial(
  'many requests at once follow a bucket to its region, and later ones go there',
  async (t) => {
    const names = Array.from({ length: 8 }, (_, i) => `${i}.txt`);
    const statuses = [301, 307, 400];
    const paths = statuses.flatMap((status) => names.map((name) => `moved-${status}/${name}`));
    const files = serveFiles(new Map(paths.map((path) => [path, Buffer.from(path)])));
    const isRight = ({ headers }: IncomingMessage) =>
      headers.authorization!.includes('/eu-south-1/');
    const server = await standIn(t, (request) =>
      isRight(request)
        ? files(request)
        : {
            status: Number(/\d+/.exec(request.url!)),
            headers: { 'x-amz-bucket-region': 'eu-south-1' },
          },
    );
    const urls = paths.map((path) => `s3://${path}`);
    t.deepEqual((await Promise.all(urls.map((url) => readWhole(url)))).map(String), paths);
    server.requests.length = 0;
    t.deepEqual(await readLines(urls).toArray(HERE), paths);
    t.true(server.requests.every(isRight));
  },
);

test.serial('an answer of 200 that is no listing is not an empty folder', async (t) => {
  const page = xml('<html><body>Sign in</body></html>');
  const answers = inTurn(xml(''), page, listing('a'), page);
  await standIn(t, answers, { MILLRACE_STORAGE_ATTEMPTS: '3' });
  t.like((await listFolder('s3://data')).files, [{ name: 'a' }]);
  await t.throwsAsync(listFolder('s3://data'), { message: /empty, or not that of S3/ });
});

test.serial('an upload is not complete if the body of a 200 says otherwise', async (t) => {
  const failure = xmlError(200, 'InternalError');
  const server = await standIn(t, inTurn(COMPLETED));
  for (const answer of [failure, xml(`${String(failure.body)}\n`), xml(''), xml('  \n  ')]) {
    server.requests.length = 0;
    server.handler = inTurn(answer, COMPLETED);
    await complete('s3://data/a', { id: '1', parts: ['1'] });
    t.is(server.requests.length, 2, String(answer.body));
  }
});

test.serial('an upload that has lost a race does not claim the object', async (t) => {
  const server = await standIn(t, inTurn(OBJECT), { MILLRACE_STORAGE_ATTEMPTS: '2' });
  const raced = xmlError(409, 'ConditionalRequestConflict');
  const endings = [[raced, xmlError(404, 'NoSuchUpload')], [xmlError(200, 'PreconditionFailed')]];
  const begun = xml(
    '<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>',
  );
  for (const answers of endings) {
    const completing = inTurn(...answers);
    server.handler = async (request) => {
      await buffer(request);
      if (isCompletion(request)) return completing(request);
      return request.method === 'POST' ? begun : OBJECT;
    };
    const upload = new Upload('s3://data/a');
    await upload.append(Buffer.alloc(16 * 1024 * 1024 + 1));
    t.false(await upload.publish());
  }
});

test.serial('a list of uploads that does not move on is given up', async (t) => {
  const page =
    '<ListMultipartUploadsResult><IsTruncated>true</IsTruncated></ListMultipartUploadsResult>';
  await standIn(t, inTurn(xml(page)));
  await t.throwsAsync(abortUploads('s3://data/out'), { message: /cut its listing short/ });
});

test.serial('a clock that is off costs one attempt, and makes no other error pass', async (t) => {
  let hours = 0;
  const answers = inTurn({ status: 403 }, OBJECT, { status: 404 });
  const server = await standIn(t, async (request) => {
    const answer = await answers(request);
    const date = new Date(Date.now() + ++hours * 3_600_000).toUTCString();
    return { ...answer, headers: { ...answer.headers, date } };
  });
  t.like(await describeObject('s3://data/a'), { size: 1 });
  await t.throwsAsync(describeObject('s3://data/b'), { code: 'ENOENT' });
  t.is(server.requests.length, 3);
});

test.serial('credentials that expire are renewed, even if that fails at first', async (t) => {
  const folder = createTree(t);
  // Its second call fails, and each of the others gives a new key.
  const script = `cd "${folder}"; echo >> calls; n=$(($(wc -l < calls))); [ $n != 2 ] &&
    echo '{"Version":1,"AccessKeyId":"key'$n'","SecretAccessKey":"s","Expiration":"2999-01-01T00:00:00Z"}'`;
  const server = await standIn(t, inTurn(OBJECT), credentialsFrom(t, script));
  await readWhole('s3://data/a');
  server.handler = ({ headers }) =>
    headers.authorization!.includes('key1/') ? xmlError(400, 'ExpiredToken') : OBJECT;
  t.is(String(await readWhole('s3://data/a')), 'x');
  t.regex(server.requests.at(-1)!.headers.authorization!, /key3\//);
});

test.serial('an abort does not wait for credentials', async (t) => {
  const pipe = join(createTree(t), 'pipe');
  execFileSync('mkfifo', [pipe]);
  await standIn(t, inTurn(OBJECT), credentialsFrom(t, `cat ${pipe}`));
  const controller = new AbortController();
  const reading = readWhole('s3://data/a', controller.signal);
  await using _ = await open(pipe, 'w');
  controller.abort(new Error('Enough.'));
  await t.throwsAsync(reading, { message: 'Enough.' });
});

test.serial(
  'a directory bucket is asked only for whole folders, and lists in any order',
  async (t) => {
    const handler: Handler = ({ method, url }) => {
      if (method === 'HEAD') return { status: 404 };
      const isWhole = new URLSearchParams(url!.split('?')[1]).get('prefix')!.endsWith('/');
      return isWhole
        ? listing('in/train-2', 'in/val-1', 'in/train-1')
        : xmlError(400, 'InvalidRequest');
    };
    await standIn(t, handler, { AWS_S3_DISABLE_EXPRESS_SESSION_AUTH: 'true' });
    const folder = 's3://data--use1-az4--x-s3/in';
    t.deepEqual(await listFiles([`${folder}/train-*`]), [`${folder}/train-1`, `${folder}/train-2`]);
    t.like((await listFolder(folder, { prefix: 'val' })).files, [{ name: 'val-1' }]);
  },
);
