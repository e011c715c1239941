import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { NODE } from '../../../src/graph/node.ts';
import { Dataset } from '../../../src/index.ts';
import type { FileDisk } from '../../../src/io/writing/disk.ts';
import { localDisk } from '../../../src/io/writing/local-disk.ts';
import { isBusy, Lock } from '../../../src/io/writing/lock.ts';
import { isRunning, thisProcess } from '../../../src/io/writing/owner.ts';
import { writeTo } from '../../../src/write.ts';
import { createTree } from '../helpers.ts';
import { HERE, snapshot, watchedDisk, written } from './helpers.ts';
import { job } from './jobs.ts';

const STRANGER = '.writer.1700000000000.elsewhere.1.77.0a0b0c0d';
const UNUSED_PID = 2 ** 30;

/** The folder as another thread reaches it, which this thread's own record of locks does not cover. */
const alias = (folder: string, name: string): FileDisk => ({ ...localDisk(folder), path: name });

/** Shows a new heartbeat whenever a claim is read. */
function beating(disk: FileDisk): FileDisk {
  let beats = Date.now();
  return {
    ...disk,
    async *read(name) {
      await disk.sizeOf(name);
      yield Buffer.from(String(beats++));
    },
  };
}

test('write: refuses a second writer in the same process', async (t) => {
  const folder = createTree(t);
  const dataset = Dataset.range(3);
  const result = await dataset.write(folder, {
    ...HERE,
    onProgress: async () =>
      t.true(isBusy(await t.throwsAsync(dataset.write(folder, HERE), { message: /one writer/ }))),
  });
  t.deepEqual(result, { elements: 3, shards: 1 });
});

test('lock: a silent writer on another host is replaced, and its drafts are removed', async (t) => {
  const folder = createTree(t, [STRANGER, `${STRANGER}.0.draft`]);
  writeFileSync(join(folder, STRANGER), String(Date.now() + 3_600_000));
  await (await Lock.take(localDisk(folder), { beatMs: 1 })).release();
  t.deepEqual(readdirSync(folder), []);
});

test('lock: a writer on another host keeps the folder while its heart beats', async (t) => {
  const folder = createTree(t, [STRANGER]);
  await t.throwsAsync(Lock.take(beating(localDisk(folder))), {
    message: /process 1 of another host or container is already writing/,
  });
  t.deepEqual(readdirSync(folder), [STRANGER]);
});

test('lock: of writers that race for a dead one, exactly one gets the folder', async (t) => {
  const { machine } = await thisProcess();
  const folder = createTree(t, [`.writer.1700000000000.${machine}.${UNUSED_PID}.77.0a0b0c0d`]);
  const takers = ['a', 'b', 'c'].map((name) => Lock.take(beating(alias(folder, name))));
  const outcomes = await Promise.allSettled(takers);
  const locks = outcomes.flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  t.is(locks.length, 1);
  await locks[0].release();
  t.deepEqual(readdirSync(folder), []);
});

test('lock: a process id that is in use again is not taken for the writer', async (t) => {
  const self = await thisProcess();
  const answer = await isRunning({ ...self, pid: process.ppid, start: self.start + 1 }, self);
  // Where the system tells no start, the heartbeat decides.
  t.is(answer, self.start === 0 ? undefined : false);
  t.is(await isRunning({ ...self, machine: 'elsewhere' }, self), undefined);
});

test('write: a writer that is replaced just before its commit changes nothing', async (t) => {
  const options = { ...HERE, seed: 1, shardSize: 10 };
  const folder = createTree(t);
  let commits = 0;
  const disk = watchedDisk(folder, async (change) => {
    if (change !== 'rename manifest.json' || ++commits !== 2) return;
    const claim = readdirSync(folder).find((name) => /^\.writer.*(?<!draft)$/.test(name))!;
    await localDisk(folder).remove(claim);
    await writeTo(job(30)[NODE], alias(folder, 'successor'), options);
  });
  await t.throwsAsync(writeTo(job(30)[NODE], disk, options), { message: /has taken it over/ });
  t.deepEqual(snapshot(folder), snapshot(await written(t, job(30), options)));
});
