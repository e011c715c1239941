import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { NODE } from '../../../src/graph/node.ts';
import { writeTo } from '../../../src/write.ts';
import { createTree } from '../helpers.ts';
import { HERE, snapshot, watchedDisk, written } from './helpers.ts';
import { job } from './jobs.ts';

const options = { ...HERE, seed: 1, shardSize: 10 };

test('write: a killed process blocks nobody, and loses and repeats nothing', async (t) => {
  const clean = snapshot(await written(t, job(30), options));
  const folder = createTree(t);
  for (const name of ['manifest.json', 'part-00001.msgpack']) {
    const child = fork(new URL('killed-writer.js', import.meta.url), [folder, name]);
    t.teardown(() => void child.kill('SIGKILL'));
    await once(child, 'message');
    await t.throwsAsync(job(30).write(folder, options), {
      message: new RegExp(`process ${child.pid} is already writing there`),
    });
    child.kill('SIGKILL');
    await once(child, 'exit');
  }
  t.deepEqual(await job(30).write(folder, options), { elements: 26, shards: 3 });
  t.deepEqual(snapshot(folder), clean);
});

test('write: resumes from the state before any rename or removal', async (t) => {
  const [folder, copies] = [createTree(t), createTree(t)];
  const states: string[] = [];
  const isNoClaim = (path: string): boolean =>
    !path.includes('.writer.') || path.endsWith('.draft');
  const disk = watchedDisk(folder, (change) => {
    if (!/^(rename|remove)/.test(change)) return;
    states.push(join(copies, String(states.length)));
    cpSync(folder, states.at(-1)!, { recursive: true, filter: isNoClaim });
  });
  await writeTo(job(20)[NODE], disk, options);
  const clean = snapshot(folder);
  t.true(states.length >= 10);
  for (const state of states) {
    for (const [name, contents] of Object.entries(snapshot(state))) {
      if (name.startsWith('part-')) t.is(contents, clean[name]);
    }
    await writeTo(
      job(20)[NODE],
      watchedDisk(state, () => {}),
      options,
    );
    t.deepEqual(snapshot(state), clean);
  }
});

test('write: a disk that fills at any moment gives a clear error and a folder that resumes', async (t) => {
  const clean = snapshot(await written(t, job(20), options));
  let failures = 0;
  for (let room = 0; ; room += 5) {
    const folder = createTree(t);
    const code = room % 2 === 0 ? 'ENOSPC' : 'EDQUOT';
    let changes = 0;
    const disk = watchedDisk(folder, (change) => {
      if (change !== 'remove' && changes++ >= room) throw Object.assign(new Error(code), { code });
    });
    const attempt = writeTo(job(20)[NODE], disk, options);
    if (await attempt.catch(() => undefined)) break;
    failures++;
    await t.throwsAsync(attempt, { code: 'ERR_LIMIT', message: /disk is full.*again to resume/ });
    await writeTo(
      job(20)[NODE],
      watchedDisk(folder, () => {}),
      options,
    );
    t.deepEqual(snapshot(folder), clean);
  }
  t.true(failures >= 6);
});

test('write: carries on after short writes, and takes none at all for a full disk', async (t) => {
  const folder = createTree(t);
  await t.throwsAsync(
    writeTo(
      job(20)[NODE],
      watchedDisk(folder, () => {}, 0),
      options,
    ),
    {
      code: 'ERR_LIMIT',
    },
  );
  await writeTo(
    job(20)[NODE],
    watchedDisk(folder, () => {}, 100),
    options,
  );
  t.deepEqual(snapshot(folder), snapshot(await written(t, job(20), options)));
});
