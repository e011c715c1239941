import { readdirSync } from 'node:fs';
import type { ExecutionContext } from 'ava';
import { Dataset } from '../../../src/index.ts';
import { distributeWrite } from '../../../src/service/index.ts';
import { S3Server } from '../../support/s3.ts';
import { findProgram, testNeeding } from '../../support/servers.ts';
import { Cluster, eventually, scratch, sorted, test, upTo, type Child } from '../support.ts';
import { COUNT, FAULTS, stage, type Stage } from './scenarios.ts';

const SHARDS = 15;

function writer(t: ExecutionContext, { cluster, start }: Stage) {
  const path = scratch(t);
  return {
    run: (): Child =>
      start({ mode: 'write', path, options: { redis: cluster.url, splitSize: COUNT / SHARDS } }),
    check: async (child: Child): Promise<void> => {
      t.is(await child.exited, 0, child.stderr);
      await eventually('no key is left', async () => (await cluster.jobKeys()).length === 0);
      await eventually('no attempt is left', () => readdirSync(path).length === SHARDS + 1);
      t.deepEqual(sorted(await Dataset.load<number>(path).toArray({ threads: 0 })), upTo(COUNT));
    },
  };
}

for (const [name, fault] of Object.entries(FAULTS)) {
  test.serial(`each id is written once if ${name}`, async (t) => {
    const scene = await stage(t, fault.settings);
    const { run, check } = writer(t, scene);
    const child = run();
    await fault.strike(scene);
    await check(child);
  });
}

test.serial('each id is written once if the submitter is killed and the broker lost', async (t) => {
  const scene = await stage(t);
  const { run, check } = writer(t, scene);
  const first = run();
  await scene.held.reached();
  await first.kill();
  await scene.cluster.server.restart();
  scene.held.open();
  await check(run());
});

test.serial('a worker that wakes after the job has ended leaves the folder as it is', async (t) => {
  const scene = await stage(t);
  const { run, check } = writer(t, scene);
  const child = run();
  const worker = await scene.holder();
  worker.signal('SIGSTOP');
  scene.held.open();
  await child.exited;
  worker.signal('SIGCONT');
  worker.signal('SIGTERM');
  t.is(await worker.exited, 0);
  await check(child);
});

const withS3 = findProgram('weed') === undefined ? testNeeding('weed') : test;

withS3.serial('writes to a bucket, and resumes there', async (t) => {
  const [s3, cluster] = await Promise.all([S3Server.start(), Cluster.start(t)]);
  t.teardown(() => s3.stop());
  await cluster.spawnWorker();
  const folder = await s3.folder();
  const dataset = Dataset.range(100).shuffle(100);
  const options = { redis: cluster.url, splitSize: 20 };
  const onProgress = (): never => {
    throw new Error('Stop.');
  };
  await t.throwsAsync(distributeWrite(dataset, folder, { ...options, lanes: 1, onProgress }), {
    message: 'Stop.',
  });
  t.deepEqual(await distributeWrite(dataset, folder, options), { elements: 100, shards: 5 });
  t.deepEqual(sorted(await Dataset.load<number>(folder).toArray({ threads: 0 })), upTo(100));
  t.is(Object.keys(await s3.snapshot(folder)).length, 6);
});
