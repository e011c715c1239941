import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout, setImmediate as turn } from 'node:timers/promises';
import test from 'ava';
import { ConcurrencyTuner, MAX_CONCURRENCY } from '../../src/engine/tuning/concurrency.ts';
import { cpuQuota } from '../../src/engine/tuning/cpu-quota.ts';
import { Dataset, type DatasetIterator } from '../../src/index.ts';
import { spendingItself, waiting } from '../stats/clock.ts';
import { grow, growing } from '../stats/kernels.ts';
import { createWords, identity } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

interface Server {
  slots: number;
  ms: number;
  isStarved?: boolean;
  /** Calls beyond the slots fail at once, and do not queue. */
  refuses?: boolean;
}

/** Runs a tuner against a model of a server, and gives the mean of its limit and of its rate at the end. */
function simulation() {
  let now = 0;
  const tuner = new ConcurrencyTuner(4, () => now);
  return ({ slots, ms, isStarved = true, refuses = false }: Server, turns = 600) => {
    const limits: number[] = [];
    for (let turn = 0; turn < turns; turn++) {
      const { limit } = tuner;
      limits.push(limit);
      tuner.admits(limit);
      if (isStarved) tuner.noteStarved();
      for (let call = 0; call < limit; call++) {
        now += ms / (refuses ? limit : Math.min(limit, slots));
        tuner.noteDone(refuses && call >= slots ? 0 : 1, true);
      }
    }
    const late = limits.slice(turns / 2);
    const mean = (values: number[]) => values.reduce((a, b) => a + b) / values.length;
    return { limit: mean(late), used: mean(late.map((limit) => Math.min(1, limit / slots))) };
  };
}

test('concurrency settles where more calls gain nothing, and follows a change', (t) => {
  const run = simulation();
  for (const server of [
    { slots: 100, ms: 20 },
    { slots: 10, ms: 20 },
    { slots: 10, ms: 500 },
    { slots: 300, ms: 5 },
    { slots: 300, ms: 100 },
  ]) {
    const { limit, used } = run(server);
    t.true(used > 0.9 && limit < server.slots * 3, JSON.stringify({ server, limit, used }));
  }
});

test('concurrency does not rise for a slow consumer or for calls that fail, and has a limit', (t) => {
  t.is(simulation()({ slots: 100, ms: 20, isStarved: false }).limit, 4);
  t.true(simulation()({ slots: 20, ms: 20, refuses: true }).limit < 50);
  t.is(simulation()({ slots: 1e6, ms: 20 }, 60).limit, MAX_CONCURRENCY);
});

const nodeOf = (iterator: DatasetIterator<unknown>) => iterator.stats().nodes[1];

test('calls that wait get more concurrency by themselves, and keep their order', async (t) => {
  for (const dataset of [
    Dataset.counter().map(waiting),
    Dataset.counter().map((x) => setTimeout(20, x), { concurrency: 'auto' }),
  ]) {
    await using iterator = dataset.iterator({ threads: 2 });
    const seen: number[] = [];
    do seen.push(...(await readSome(iterator, 50)));
    while (nodeOf(iterator).concurrency! < 40);
    t.true(seen.every((x, i) => x === i));
  }
});

test('tasks grow for a cheap kernel, and shrink when it becomes dear', async (t) => {
  await using cheap = Dataset.counter().map(identity).iterator({ threads: 2 });
  do await readSome(cheap, 100);
  while (nodeOf(cheap).chunkSize! < 100);

  const costs = Dataset.range(5000)
    .map(() => 0)
    .concat(Dataset.of(1000).repeat());
  await using changing = costs.map(spendingItself).iterator({ threads: 2 });
  const chunkSize = () => changing.stats().nodes.at(-1)!.chunkSize;
  // The last task to end may be a cheap one that was slow to start.
  do await readSome(changing, 20);
  while (changing.position < 5020 || (chunkSize() !== 1 && changing.position < 6000));
  t.is(chunkSize(), 1);
});

test('prefetch() grows after a burst has emptied it', async (t) => {
  // With two turns between them, no two elements share a chunk.
  const slow = Dataset.counter().map(async (x) => (await turn(), await turn(), x));
  await using iterator = slow.prefetch().iterator();
  const buffer = () => iterator.stats().nodes[2];
  await iterator.next();
  const first = buffer().bufferCapacity!;
  for (let burst = 0; burst < 3; burst++) {
    while (buffer().bufferSize! < buffer().bufferCapacity!) await turn();
    await readSome(iterator, buffer().bufferCapacity! + 2);
  }
  t.true(buffer().bufferCapacity! >= first * 8);
});

for (const [title, build] of Object.entries({
  'a kernel': (jump: never) => Dataset.range(5040).map(growing.with(jump)),
  'a kernel and a buffer': (jump: never) =>
    Dataset.range(5040).map(growing.with(jump)).prefetch(Infinity),
  'many queued tasks': (jump: never) =>
    Dataset.range(5040).map(growing.with(jump), { concurrency: 64 }),
  'a closure and a buffer': (jump: never) =>
    Dataset.range(5040)
      .map((i) => grow(i, jump))
      .prefetch(Infinity),
  'a closure and a kernel': (jump: never) =>
    Dataset.range(5040)
      .map((i) => grow(i, jump))
      .map(identity),
})) {
  test(`read-ahead stays in its budget when elements grow 400-fold, with ${title}`, async (t) => {
    const jump = { at: 5000, large: 400_000, made: createWords() };
    const memoryBudget = jump.large * 13;
    let [count, received, ahead] = [0, 0, 0];
    for await (const element of build(jump as never).iterator({ threads: 2, memoryBudget })) {
      const bytes = element as Uint8Array;
      if (bytes[0] === count % 256) count++;
      received += bytes.length;
      if (count % 200 === 0 || count > jump.at) await turn();
      ahead = Math.max(ahead, Atomics.load(jump.made, 0) - received);
    }
    t.is(count, 5040);
    t.true(ahead <= memoryBudget, `${ahead} bytes`);
  });
}

test("a container's CPU quota is the least of its control groups'", (t) => {
  const quotaWith = (files: Record<string, string>) => {
    const root = mkdtempSync(join(tmpdir(), 'millrace-'));
    t.teardown(() => rmSync(root, { recursive: true }));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    return cpuQuota(root);
  };
  const unified = {
    'proc/self/cgroup': '0::/pod/app\n',
    'sys/fs/cgroup/pod/app/cpu.max': 'max 100000\n',
  };
  const legacy = {
    'proc/self/cgroup': '3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n',
    'sys/fs/cgroup/cpu/cpu.cfs_period_us': '100000\n',
  };
  t.is(quotaWith({}), Infinity);
  t.is(quotaWith(unified), Infinity);
  t.is(quotaWith({ ...unified, 'sys/fs/cgroup/pod/cpu.max': '250000 100000\n' }), 2.5);
  t.is(quotaWith({ ...legacy, 'sys/fs/cgroup/cpu/cpu.cfs_quota_us': '-1\n' }), Infinity);
  t.is(quotaWith({ ...legacy, 'sys/fs/cgroup/cpu/cpu.cfs_quota_us': '50000\n' }), 0.5);
});
