import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { decodeCheckpoint } from '../../src/checkpoint/encoding.ts';
import { Dataset, type MillraceError } from '../../src/index.ts';
import type { Claimed } from '../../src/service/consumer/supply.ts';
import { distribute, distributeWrite, type DistributeOptions } from '../../src/service/index.ts';
import { readSome } from '../support/resume.ts';
import { freePorts, HOST } from '../support/servers.ts';
import { bulky, cube, failOn, square } from './kernels.ts';
import { unreliableRelay } from './relay.ts';
import {
  Child,
  Cluster,
  eventually,
  KERNELS,
  scratch,
  sorted,
  test,
  upTo,
  workerCommand,
} from './support.ts';

const PASSWORD = 'pa/ss w0rd@secret';
const MIB = 1024 * 1024;
const ENTRY = new URL('../../src/index.js', import.meta.url).href;
const SERVICE = new URL('../../src/service/index.js', import.meta.url).href;

const few = Dataset.range(8);
const hasPassword = (value: unknown): boolean =>
  /secret/.test(inspect(value, { depth: Infinity, showHidden: true, maxStringLength: Infinity }));
const login = (port: number, password = PASSWORD, scheme = 'redis'): string =>
  `${scheme}://reader:${encodeURIComponent(password)}@${HOST}:${port}/2`;

/** As docs/deployment.md has it. */
const ACL = [
  '--user',
  'default',
  'off',
  '--user',
  'reader',
  'on',
  '>secret',
  '~millrace:*',
  '+@all',
  '-@dangerous',
  '+info',
];

const program = (code: string): string[] => [
  '--input-type=module',
  '-e',
  `import { Dataset } from '${ENTRY}'; import { distribute } from '${SERVICE}'; ${code}`,
];

test('bad options are refused at once, and no message shows the URL', (t) => {
  const redis = `redis://:secret@${HOST}:1`;
  const bad: [unknown, RegExp][] = [
    [redis, /must be an object/],
    [{}, /redis must be a URL/],
    [{ redis: `redis://:se/cret-secret@${HOST}` }, /Percent-encode/],
    [{ redis: `redis://:secret%@${HOST}` }, /Percent-encode/],
    [{ redis: `http://:secret@${HOST}` }, /rediss:/],
    [{ redis, shading: 'off' }, /no option "shading"/],
    [{ redis, sharding: 'file' }, /'off' or 'static' or 'dynamic'/],
    [{ redis, job: '' }, /job must be a name/],
    [{ redis, consumer: { count: 2, index: 2 } }, /index must be below count/],
    [{ redis, consumer: { count: 2, index: 0 } }, /need a job name/],
    [{ redis, job: 'a', ordered: true, consumer: { count: 2, index: 0 } }, /no fixed order/],
    [{ redis, lanes: 0 }, /lanes must be/],
    [{ redis, splitSize: 0.5 }, /splitSize must be/],
  ];
  for (const [options, message] of bad) {
    t.false(
      hasPassword(
        t.throws(() => distribute(few, options as DistributeOptions), {
          code: 'ERR_INVALID_ARGUMENT',
          message,
        }),
      ),
    );
  }
});

test('a broker that is not there is named, by consumers and by workers', async (t) => {
  const [port] = await freePorts(1);
  const options = { redis: login(port), timeoutMs: 1 };
  const message = new RegExp(`Cannot reach the broker at redis://${HOST}:${port}: .*ECONNREFUSED`);
  const worker = new Child(
    workerCommand('--redis', options.redis, '--kernels', KERNELS, '--debug'),
  );
  t.false(
    hasPassword(
      await t.throwsAsync(distribute(few, options).toArray(), { code: 'ERR_NOT_FOUND', message }),
    ),
  );
  t.false(hasPassword(await t.throwsAsync(distributeWrite(few, scratch(t), options), { message })));
  t.is(await worker.exited, 1);
  t.regex(worker.stderr, message);
  t.false(hasPassword(worker.stderr));
});

test('an ACL user needs only its own keys, and its password shows nowhere', async (t) => {
  const cluster = await Cluster.start(t, () =>
    ACL.map((word) => word.replace('secret', PASSWORD.replace(' ', ''))),
  );
  const redis = login(cluster.server.port, PASSWORD.replace(' ', ''));
  await cluster.addWorker({ redis });
  const datasets = upTo(2).map((index) =>
    distribute(few, { redis, job: 'a', consumer: { count: 2, index } }),
  );
  const iterators = datasets.map((dataset) => dataset.iterator());
  t.deepEqual(
    sorted((await Promise.all(iterators.map((each) => readSome(each, Infinity)))).flat()),
    upTo(8),
  );
  const [dataset, iterator] = [datasets[0], iterators[0]];
  const checkpoint = Buffer.from(iterator.save()).toString('latin1');
  const refusal = t.throws(() => dataset.serialize());
  t.false(
    hasPassword([
      dataset,
      dataset.toGraph().sorted(),
      dataset.explain(),
      iterator.stats(),
      checkpoint,
      refusal,
    ]),
  );
  t.deepEqual(cluster.log, []);

  const wrong = { redis: login(cluster.server.port, 'wrong-secret') };
  const message = /refused the user name or password/;
  t.false(
    hasPassword(
      await t.throwsAsync(distribute(few, wrong).toArray(), {
        code: 'ERR_INVALID_ARGUMENT',
        message,
      }),
    ),
  );
  t.false(hasPassword(await t.throwsAsync(cluster.addWorker(wrong), { message })));
  await t.throwsAsync(distribute(few, { redis: cluster.url }).toArray(), {
    message: /needs a password/,
  });
});

test('TLS works with a trusted certificate, and only with one', async (t) => {
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(scratch(t), name));
  const subject = ['-subj', '/CN=broker', '-addext', `subjectAltName=IP:${HOST}`];
  const pair = [
    '-newkey',
    'ec',
    '-pkeyopt',
    'ec_paramgen_curve:prime256v1',
    '-nodes',
    '-keyout',
    key,
  ];
  execFileSync('openssl', ['req', '-x509', ...pair, '-out', certificate, ...subject], {
    stdio: 'ignore',
  });
  const files = ['--tls-cert-file', certificate, '--tls-key-file', key, '--tls-auth-clients', 'no'];
  const cluster = await Cluster.start(t, ([, port]) => [...ACL, '--tls-port', `${port}`, ...files]);
  const redis = login(cluster.server.ports[1], 'secret', 'rediss');
  const env = { NODE_EXTRA_CA_CERTS: certificate, MILLRACE_REDIS: redis };
  const worker = cluster.spawn(workerCommand('--kernels', KERNELS, '--threads', '0'), env);
  const consumer = cluster.spawn(
    program(
      'console.log(await distribute(Dataset.range(8), { redis: process.env.MILLRACE_REDIS }).count());',
    ),
    env,
  );
  await t.throwsAsync(distribute(few, { redis }).toArray(), {
    message: /not trusted.*NODE_EXTRA_CA_CERTS/,
  });
  t.is(await consumer.exited, 0, consumer.stderr + worker.stderr);
  t.is(consumer.stdout + consumer.stderr, '8\n');
});

test('a broker that evicts, or is nearly full, is refused', async (t) => {
  const cluster = await Cluster.start(t, () => [
    '--maxmemory-policy',
    'allkeys-lru',
    '--maxmemory',
    '2mb',
  ]);
  const dataset = distribute(few, { redis: cluster.url });
  const message = /eviction policy allkeys-lru.*noeviction/;
  await t.throwsAsync(dataset.toArray(), { message });
  await t.throwsAsync(cluster.addWorker(), { message });
  await cluster.ask((redis) => redis.config('SET', 'maxmemory-policy', 'noeviction'));
  await t.throwsAsync(dataset.toArray(), { code: 'ERR_LIMIT', message: /Raise its maxmemory/ });
});

test('with no worker it times out and leaves nothing, and a late worker is in time', async (t) => {
  const cluster = await Cluster.start(t);
  const error = await t.throwsAsync<MillraceError>(
    distribute(few, { redis: cluster.url, timeoutMs: 300 }).toArray(),
    {
      code: 'ERR_TIMEOUT',
      message: /No worker has come/,
    },
  );
  t.is(error.node, 'distribute #2');
  await eventually(
    'no key is left',
    async () => (await cluster.ask((redis) => redis.dbsize())) === 0,
  );
  const reading = distribute(few, { redis: cluster.url }).toArray();
  await eventually('a split waits', () =>
    cluster.ask((redis) => redis.exists('millrace:splits:wait')),
  );
  const worker = await cluster.addWorker();
  t.deepEqual(sorted(await reading), upTo(8));
  await worker.drain();
  t.deepEqual(await cluster.ask((redis) => redis.keys('*')), []);
});

test('a consumer that never joins is named', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const alone = distribute(few, {
    redis: cluster.url,
    job: 'a',
    consumer: { count: 3, index: 1 },
    timeoutMs: 500,
  });
  await t.throwsAsync(alone.toArray(), {
    code: 'ERR_TIMEOUT',
    message: /Consumer 0, 2 has not joined/,
  });
  await eventually('its keys have lapsed', async () => (await cluster.jobKeys()).length === 0);
});

test("a job's name is its pipeline's for as long as it runs", async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const options = { redis: cluster.url, job: 'a name: {with} * in it' };
  const running = distribute(few.map(square), options).iterator();
  await running.next();
  const message = /The job name .* is in use/;
  await t.throwsAsync(distribute(few.map(cube), options).toArray(), { message });
  await t.throwsAsync(distribute(Dataset.range(9).map(square), options).toArray(), { message });
  await t.throwsAsync(distributeWrite(few.map(square), scratch(t), options), { message });
  t.is((await readSome(running, Infinity)).length, 7);
  t.is((await distribute(few.map(cube), options).toArray()).length, 8);
});

test('a job that ends, fails, is aborted or is broken off leaves no keys', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const redis = cluster.url;
  const endless = distribute(Dataset.counter(), { redis });
  const pair = upTo(2).map((index) =>
    distribute(few, { redis, job: 'a', consumer: { count: 2, index } }),
  );
  await Promise.all(pair.map((dataset) => dataset.toArray()));
  await t.throwsAsync(distribute(few.map(failOn.with([0])), { redis }).toArray());
  await distributeWrite(few, scratch(t), { redis });
  for await (const _ of endless) break;
  const controller = new AbortController();
  const aborted = endless.iterator({ signal: controller.signal });
  await aborted.next();
  controller.abort(new Error('Enough.'));
  await t.throwsAsync(aborted.next(), { message: 'Enough.' });
  await eventually('no key is left', async () => (await cluster.jobKeys()).length === 0);
});

test('a process that abandons its iterator ends, and its keys lapse', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const code = `console.log((await distribute(Dataset.counter(5), { redis: '${cluster.url}', lanes: 1, timeoutMs: 1500 }).iterator().next()).value);`;
  const consumer = cluster.spawn(program(code));
  t.is(await consumer.exited, 0, consumer.stderr);
  t.is(consumer.stdout, '5\n');
  await eventually('its keys have lapsed', async () => (await cluster.jobKeys()).length === 0);
});

test('stalled consumers hold little of the broker, and no worker', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker({ slots: 1 });
  const redis = cluster.url;
  // More lanes than the worker keeps waiting, and each with far more than its window.
  const heavy = distribute(Dataset.counter().map(bulky.with(MIB / 4)), { redis, lanes: 20 });
  await using stalled = heavy.iterator({ memoryBudget: 16 * MIB });
  const ids = (await readSome(stalled, 1)).map(({ id }) => id);
  t.deepEqual(sorted(await distribute(few, { redis }).toArray()), upTo(8));
  t.true(
    Number(/used_memory_peak:(\d+)/.exec(await cluster.ask((client) => client.info()))![1]) <
      32 * MIB,
  );
  const received = await cluster.ask(async (client) =>
    Number(/total_net_output_bytes:(\d+)/.exec(await client.info())![1]),
  );
  t.true(received < 16 * MIB);
  ids.push(...(await readSome(stalled, 100)).map(({ id }) => id));
  t.is(new Set(ids).size, 101);
});

test('connections that break in the middle of frames lose and repeat nothing', async (t) => {
  const cluster = await Cluster.start(t);
  const bytes = (): number => Math.floor((3 + 3 * Math.random()) * MIB);
  const relays = await Promise.all(
    upTo(2).map(() => unreliableRelay(t, cluster.server.port, bytes)),
  );
  await cluster.addWorker({ redis: relays[0].url });
  const dataset = distribute(Dataset.range(16).map(bulky.with(MIB)), {
    redis: relays[1].url,
    splitSize: 6,
    lanes: 2,
  });
  const elements = await dataset.shuffle(3).toArray();
  t.deepEqual(sorted(elements.map(({ id }) => id)), upTo(16));
  t.true(elements.every(({ id, bytes: { data } }) => Buffer.alloc(MIB, id).equals(data)));
  t.true(relays.every(({ cuts }) => cuts > 0));
});

test('keys that vanish under two consumers are made again', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const options = { redis: cluster.url, job: 'a', splitSize: 10, lanes: 2 };
  const iterators = upTo(2).map((index) =>
    distribute(Dataset.range(200), { ...options, consumer: { count: 2, index } }).iterator(),
  );
  const before = await Promise.all(iterators.map((iterator) => readSome(iterator, 25)));
  await cluster.ask((redis) => redis.flushall());
  const after = await Promise.all(iterators.map((iterator) => readSome(iterator, Infinity)));
  t.deepEqual(sorted([...before, ...after].flat()), upTo(200));
});

test('consumers that are restored in different rounds go on, or are told why they cannot', async (t) => {
  const cluster = await Cluster.start(t);
  await cluster.addWorker();
  const build = (index: number, timeoutMs?: number): Dataset<number> => {
    const options = { redis: cluster.url, job: 'a', splitSize: 10, lanes: 1, timeoutMs };
    return distribute(Dataset.range(40), { ...options, consumer: { count: 2, index } }).repeat(2);
  };
  const [ahead, behind] = upTo(2).map((index) => build(index).iterator());
  const [, beforeAllWereClaimed] = [await readSome(behind, 1), behind.save()];
  await readSome(ahead, 40);
  await eventually('the slow one knows that all are claimed', () => {
    const { state } = decodeCheckpoint(behind.save()).mark.inputs[0][1];
    return (state as { taken: Claimed }).taken.areAllClaimed;
  });
  const checkpoints = [ahead.save(), behind.save()];
  await Promise.all([ahead.return(), behind.return()]);
  const resume = async (restores: readonly Uint8Array[], timeoutMs?: number) => {
    await cluster.ask((redis) => redis.flushall());
    return restores.map((restore, index) => build(index, timeoutMs).toArray({ restore }));
  };
  t.is((await Promise.all(await resume(checkpoints))).flat().length, 80 - 41);
  const stuck = await resume([checkpoints[0], beforeAllWereClaimed], 500);
  await Promise.all(stuck.map((each) => t.throwsAsync(each, { message: /has not joined/ })));
});
