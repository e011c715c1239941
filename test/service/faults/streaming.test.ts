import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import { Dataset } from '../../../src/index.ts';
import { distribute, type Sharding } from '../../../src/service/index.ts';
import { killsWorker } from '../kernels.ts';
import { Cluster, eventually, scratch, sorted, test, upTo, type Child } from '../support.ts';
import type { Saved } from './consumer.ts';
import { COUNT, FAULTS, stage, type Stage } from './scenarios.ts';

const MIB = 1024 * 1024;

function trainers(
  t: ExecutionContext,
  { cluster, start }: Stage,
  sharding: Sharding,
  count: number,
) {
  const paths = upTo(count).map(() => join(scratch(t), 'saved.json'));
  const shared = { redis: cluster.url, job: 'training', sharding, splitSize: 20, lanes: 3 };
  return {
    run: (index: number, diesAfter?: number): Child =>
      start({
        mode: 'train',
        path: paths[index],
        options: { ...shared, consumer: { count, index } },
        diesAfter,
      }),
    check: async (children: readonly Child[]): Promise<void> => {
      for (const child of children) t.is(await child.exited, 0, child.stderr);
      const ids = paths.flatMap((path) => (JSON.parse(readFileSync(path, 'utf8')) as Saved).ids);
      t.deepEqual(sorted(ids), upTo(COUNT));
      await eventually('no key is left', async () => (await cluster.jobKeys()).length === 0);
    },
  };
}

Object.entries(FAULTS).forEach(([name, fault], i) => {
  const sharding = i % 3 === 1 ? 'static' : 'dynamic';
  test.serial(`two ${sharding} consumers get each id once if ${name}`, async (t) => {
    const scene = await stage(t, fault.settings);
    const { run, check } = trainers(t, scene, sharding, 2);
    const children = [run(0), run(1)];
    await fault.strike(scene);
    await check(children);
  });
});

test.serial('a consumer that is killed again and again gets each id once', async (t) => {
  const scene = await stage(t);
  const { run, check } = trainers(t, scene, 'dynamic', 1);
  scene.held.open();
  for (const steps of [2, 14, 29]) t.is(await run(0, steps).exited, null);
  await check([run(0)]);
});

test.serial('two dynamic consumers are killed, and restored on an empty broker', async (t) => {
  const scene = await stage(t);
  const { run, check } = trainers(t, scene, 'dynamic', 2);
  scene.held.open();
  t.deepEqual(await Promise.all([run(0, 5).exited, run(1, 20).exited]), [null, null]);
  await scene.cluster.server.restart();
  const steady = run(0);
  // One of them once more, while the other goes on.
  await run(1, 4).exited;
  await check([steady, run(1)]);
});

test.serial('a frozen consumer fills no more than its buffer, and other jobs go on', async (t) => {
  const { cluster, start } = await stage(t);
  start({ mode: 'stall', path: '', options: { redis: cluster.url, lanes: 24 } });
  const rooms = (): Promise<number[]> =>
    cluster.ask(async (redis) => {
      const sessions = (await redis.keys('millrace:session:*')).filter(
        (key) => !key.endsWith('frames'),
      );
      return Promise.all(sessions.map(async (key) => Number(await redis.hget(key, 'room'))));
    });
  await eventually('its buffer is full', async () => (await rooms()).some((room) => room <= 0));
  t.deepEqual(
    sorted(await distribute(Dataset.range(500), { redis: cluster.url }).toArray()),
    upTo(500),
  );
  const info = await cluster.ask((redis) => redis.info());
  t.true(Number(/used_memory:(\d+)/.exec(info)![1]) < 32 * MIB);
});

test.serial('a frozen broker is an error, after which the checkpoint is still good', async (t) => {
  const cluster = await Cluster.start(t);
  const worker = await cluster.spawnWorker();
  const build = (timeoutMs: number) =>
    distribute(Dataset.range(300), { redis: cluster.url, splitSize: 10, lanes: 2, timeoutMs });
  const iterator = build(1500).iterator();
  const ids = [(await iterator.next()).value!];
  cluster.server.signal('SIGSTOP');
  await t.throwsAsync(
    async () => {
      for await (const id of iterator) ids.push(id);
    },
    { message: /Cannot reach the broker.*no answer/ },
  );
  await cluster.server.restart();
  ids.push(...(await build(60_000).toArray({ restore: iterator.save() })));
  t.deepEqual(sorted(ids), upTo(300));
  await cluster.server.kill();
  worker.signal('SIGTERM');
  t.is(await worker.exited, 0);
});

test.serial('a split that keeps killing its workers is given up', async (t) => {
  const cluster = await Cluster.start(t);
  const reading = distribute(Dataset.range(1).map(killsWorker), { redis: cluster.url }).toArray();
  const failing = t.throwsAsync(reading, {
    code: 'ERR_WORKER_LOST',
    message: /Split 0 was on 10 workers/,
  });
  await eventually('the split waits', () =>
    cluster.ask((redis) => redis.exists('millrace:splits:wait')),
  );
  // Eight earlier deaths, which would each take a process and a lease.
  await cluster.ask(async (redis) =>
    redis.hset(`millrace:splits:${(await redis.lindex('millrace:splits:wait', 0))!}`, 'stc', 8),
  );
  const workers = await Promise.all(upTo(3).map(() => cluster.spawnWorker()));
  await failing;
  t.is(workers.filter((worker) => worker.hasExited).length, 2);
});
