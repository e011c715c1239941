import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test, { type ExecutionContext } from 'ava';
import { Dataset, readLines, type IteratorOptions, type ShardOptions } from '../../src/index.ts';
import { createTree } from '../io/helpers.ts';
import { countCalls, createWords, draw } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';
import { shardedExamples } from './sharded-examples.ts';

const numbers = (length: number) => Array.from({ length }, (_, i) => i);
const sorted = (values: readonly unknown[]) => values.map(Number).toSorted((a, b) => a - b);
const invalid = (message: RegExp) => ({ code: 'ERR_INVALID_ARGUMENT', message });
const mismatch = (message: RegExp) => ({ code: 'ERR_CHECKPOINT_MISMATCH', message });

/** Each host builds its own pipeline, as separate processes would. */
function onHosts<T>(
  count: number,
  build: () => Dataset<T>,
  shard: ShardOptions = {},
  options: IteratorOptions = {},
) {
  return Promise.all(
    numbers(count).map((index) =>
      build().toArray({ ...options, shard: { ...shard, count, index } }),
    ),
  );
}

/** File `i` has the lines from `10 * i` on. */
function linesOfFiles(t: ExecutionContext, files: number) {
  const cwd = createTree(t);
  for (const i of numbers(files)) {
    writeFileSync(
      join(cwd, `${i}.txt`),
      numbers(10)
        .map((line) => 10 * i + line)
        .join('\n'),
    );
  }
  return { cwd, lines: () => readLines('*.txt', { cwd }).map(Number) };
}

test('the data policy deals out the final elements, and off gives every host all', async (t) => {
  const build = () => Dataset.range(7);
  t.deepEqual(await onHosts(3, build, { policy: 'data' }), [
    [0, 3, 6],
    [1, 4],
    [2, 5],
  ]);
  t.deepEqual(await onHosts(3, build), [
    [0, 3, 6],
    [1, 4],
    [2, 5],
  ]);
  t.deepEqual(await onHosts(3, build, { even: true }), [
    [0, 3],
    [1, 4],
    [2, 5],
  ]);
  t.deepEqual(await onHosts(2, build, { policy: 'off' }), [numbers(7), numbers(7)]);
  t.is(await build().count({ shard: { count: 3, index: 0 } }), 3);
  t.is(await build().count({ shard: { count: 3, index: 0, even: true } }), 2);
});

test('the file policy divides the files, and is the default where it can be', async (t) => {
  const { lines } = linesOfFiles(t, 3);
  const expected = [[...numbers(10), ...numbers(30).slice(20)], numbers(20).slice(10)];
  t.deepEqual(await onHosts(2, lines, { policy: 'file' }), expected);
  t.deepEqual(await onHosts(2, lines), expected);
  t.deepEqual(
    (await onHosts(2, lines, { even: true })).map(({ length }) => length),
    [15, 15],
  );
});

test('too few files is an error on every host, or else the data is dealt out', async (t) => {
  const { lines } = linesOfFiles(t, 2);
  for (const index of numbers(3)) {
    const shard = { count: 3, index, policy: 'file' } as const;
    await t.throwsAsync(lines().toArray({ shard }), invalid(/has 2 files for 3 shards/));
  }
  const parts = await onHosts(3, lines);
  t.deepEqual(parts[2], [2, 5, 8, 11, 14, 17]);
  t.deepEqual(sorted(parts.flat()), numbers(20));
});

test('an outer list is divided once, and one in an inner dataset never', async (t) => {
  const { cwd } = linesOfFiles(t, 4);
  const files = () => Dataset.listFiles('*.txt', { cwd, shuffle: true });
  const builds = [
    () => readLines(files().shuffle(4)),
    () => files().interleave((path) => readLines(path)),
    () => readLines(files().map((path) => path)).shuffle(15),
    () => readLines(files()).globalShuffle(),
    () => readLines('[01].txt', { cwd }).concat(readLines('[23].txt', { cwd })),
  ];
  for (const build of builds) {
    const parts = await onHosts<unknown>(2, build, { policy: 'file' });
    t.deepEqual(sorted(parts.flat()), numbers(40));
    t.is(new Set(parts[0].map((line) => Math.floor(Number(line) / 10))).size, 2);
  }
  const inner = () => Dataset.range(1).flatMap(() => readLines('*.txt', { cwd }));
  t.deepEqual(sorted((await onHosts(2, inner)).flat()), numbers(40));
  await t.throwsAsync(onHosts(2, inner, { policy: 'file' }), { code: 'ERR_NOT_FOUND' });
});

test('a step that needs all of its input is not run on a part of the files', async (t) => {
  const { lines } = linesOfFiles(t, 4);
  const builds = [
    () => lines().take(15),
    () => lines().skip(15),
    () =>
      lines()
        .map((x) => x % 10)
        .unique(),
    () =>
      lines()
        .enumerate()
        .map(({ index }) => index),
    () => lines().concat(Dataset.range(40, 43)),
  ];
  for (const build of builds) {
    t.deepEqual(sorted((await onHosts(2, build)).flat()), await build().toArray());
    await t.throwsAsync(onHosts(2, build, { policy: 'file' }), {
      message: /Use the 'data' policy/,
    });
  }
});

test('hosts share what is taken from an endless input, unless the file policy is named', async (t) => {
  const { lines } = linesOfFiles(t, 2);
  const build = () => lines().repeat().take(4);
  t.deepEqual(sorted((await onHosts(2, build)).flat()), numbers(4));
  t.deepEqual((await onHosts(2, build, { policy: 'file' }))[1], [10, 11, 12, 13]);
});

test('shards are disjoint and complete through unseeded shuffles, in every epoch', async (t) => {
  const build = () => Dataset.range(50).globalShuffle().shuffle(20);
  const [first, second] = [await onHosts(3, build), await onHosts(3, build, {}, { epoch: 1 })];
  t.deepEqual(sorted(first.flat()), numbers(50));
  t.deepEqual(sorted(second.flat()), numbers(50));
  t.notDeepEqual(first, second);
});

test("hosts with their own files do not repeat one another's draws", async (t) => {
  const { lines } = linesOfFiles(t, 2);
  const parts = await onHosts(2, () => lines().map(draw), {}, { seed: 1 });
  t.is(new Set(parts.flat()).size, 20);
});

test('the hint policy divides at the hint, which needs that policy', async (t) => {
  const build = () =>
    Dataset.range(7)
      .shardHint()
      .batch(2)
      .map(({ data }) => data.join());
  t.deepEqual(await onHosts(2, build, { policy: 'hint' }), [
    ['0,2', '4,6'],
    ['1,3', '5'],
  ]);
  await t.throwsAsync(build().toArray(), invalid(/A hint needs the option/));
  const hint = { policy: 'hint' } as const;
  await t.throwsAsync(
    onHosts(2, () => build().shardHint(), hint),
    invalid(/Keep one/),
  );
  const partly = () => Dataset.range(4).shardHint().concat(Dataset.range(2));
  await t.throwsAsync(onHosts(2, partly, hint), invalid(/has an input with no hint/));
  const beside = (b: Dataset<number>) => () => Dataset.zip({ a: Dataset.range(2).shardHint(), b });
  await t.throwsAsync(onHosts(2, beside(Dataset.range(2)), hint), invalid(/input with no hint/));
  t.deepEqual(await onHosts(2, beside(Dataset.counter()), hint), [
    [{ a: 0, b: 0 }],
    [{ a: 1, b: 0 }],
  ]);
});

test('under the data policy a host runs kernels only on its own elements', async (t) => {
  const shapes = [
    (mapped: Dataset<number>) => mapped,
    (mapped: Dataset<number>) => mapped.batch(10).prefetch(),
    (mapped: Dataset<number>) => mapped.globalShuffle().batch(10),
    (mapped: Dataset<number>) => mapped.ignoreErrors(),
  ];
  for (const shape of shapes) {
    for (const threads of [0, 2]) {
      const calls = createWords();
      const dataset = shape(Dataset.range(400).map(countCalls.with(calls)));
      await (dataset as Dataset<unknown>).toArray({ threads, shard: { count: 4, index: 2 } });
      t.is(calls[0], 100);
    }
  }
});

const packed = () =>
  Dataset.range(1, 601)
    .filter((id) => id % 7 !== 0)
    .shuffle(40)
    .map((id) => new Int32Array(1 + (id % 3)).fill(id))
    .pack({ length: 8, strategy: 'firstFit' })
    .batch(3)
    .map(({ values }) => [...new Set(values.data)].filter(Boolean));

for (const count of [3, 1, 6]) {
  test(`saved on 4 shards and resumed on ${count}, each id is seen once`, async (t) => {
    const iterators = numbers(4).map((index) =>
      packed().iterator({ shard: { count: 4, index, policy: 'data' } }),
    );
    const before = await Promise.all(iterators.map((iterator) => readSome(iterator, 5)));
    for (const iterator of iterators) {
      const after = await onHosts(count, packed, {}, { restore: iterator.save() });
      t.deepEqual(
        sorted([...before, ...after].flat(2)),
        numbers(601).filter((id) => id % 7 !== 0),
      );
      await iterator.return();
    }
    const even = await onHosts(count, packed, { even: true }, { restore: iterators[0].save() });
    t.is(new Set(even.map(({ length }) => length)).size, 1);
  });
}

async function savedAfter(reads: number, dataset: Dataset<unknown>, shard?: ShardOptions) {
  const iterator = dataset.iterator({ shard });
  await readSome(iterator, reads);
  await iterator.return();
  return iterator.save();
}

test('hosts can join a job that ran alone, and one can finish for all', async (t) => {
  const build = () => Dataset.range(9);
  const restore = await savedAfter(4, build());
  t.deepEqual(await onHosts(2, build, {}, { restore }), [
    [4, 6, 8],
    [5, 7],
  ]);
  const ofThree = await savedAfter(2, build(), { count: 3, index: 0 });
  t.deepEqual(await build().toArray({ restore: ofThree }), [6, 7, 8]);
});

test("a checkpoint that is one host's alone is refused on any other", async (t) => {
  const { lines } = linesOfFiles(t, 2);
  const shard = { count: 2, index: 1 };
  const restore = await savedAfter(7, lines(), shard);
  t.deepEqual(await lines().toArray({ restore, shard }), [17, 18, 19]);
  for (const other of [undefined, { count: 2, index: 0 }, { ...shard, policy: 'data' } as const]) {
    await t.throwsAsync(
      async () => lines().toArray({ restore, shard: other }),
      mismatch(/shard 1 of 2 under the 'file' policy/),
    );
  }
  const dropping = () =>
    Dataset.range(9)
      .map((x) => (x === 1 ? JSON.parse('') : x))
      .ignoreErrors();
  const outOfStep = await savedAfter(1, dropping(), shard);
  t.deepEqual(await dropping().toArray({ restore: outOfStep, shard }), [5, 7]);
  await t.throwsAsync(onHosts(3, dropping, {}, { restore: outOfStep }), mismatch(/not in step/));
  const inStep = await savedAfter(1, dropping(), { ...shard, even: true });
  t.deepEqual(await onHosts(3, dropping, { even: true }, { restore: inStep }), [
    [3, 6],
    [4, 7],
    [5, 8],
  ]);
});

test('a timeout that could put hosts out of step is refused', async (t) => {
  const build = () => Dataset.range(9).map(draw, { timeoutMs: 1000 }).ignoreErrors().batch(2);
  await t.throwsAsync(onHosts(2, build), invalid(/may time out on one host/));
  const hinted = () => build().shardHint();
  await t.throwsAsync(onHosts(2, hinted, { policy: 'hint' }), invalid(/may time out on one host/));
});

test('bad options are refused', (t) => {
  const refuses = (shard: object, message: RegExp) =>
    t.throws(() => Dataset.range(1).iterator({ shard }), invalid(message));
  refuses({ count: 2, index: 2 }, /index must be below count/);
  refuses({ count: 2 }, /index must be a whole number/);
  refuses({ count: 2, index: 0, policy: 'files' }, /policy must be/);
  refuses({ count: 2, index: 0, policy: 'file', even: true }, /even needs the 'data' policy/);
});

test.serial('env reads the variables of torchrun, Slurm and Kubernetes', async (t) => {
  const original = process.env;
  t.teardown(() => void (process.env = original));
  const read = async (variables: NodeJS.ProcessEnv, shard: ShardOptions = {}) => {
    process.env = variables;
    return Dataset.range(6).toArray({ threads: 0, shard: { env: true, ...shard } });
  };
  const slurm = { SLURM_PROCID: '0', SLURM_NTASKS: '2' };
  t.deepEqual(await read(slurm), [0, 2, 4]);
  t.deepEqual(await read({ ...slurm, RANK: '1', WORLD_SIZE: '3' }), [1, 4]);
  t.deepEqual(await read({ JOB_COMPLETION_INDEX: '2' }, { count: 3 }), [2, 5]);
  await t.throwsAsync(
    read({ JOB_COMPLETION_INDEX: '2' }),
    invalid(/needs WORLD_SIZE, which is not set/),
  );
  await t.throwsAsync(read({ RANK: 'one', WORLD_SIZE: '3' }), invalid(/RANK, which is 'one'/));
  await t.throwsAsync(read({}), invalid(/none of the variables/));
});

test('each host writes its own subfolder, and load reads them all', async (t) => {
  const { lines } = linesOfFiles(t, 3);
  for (const policy of ['file', 'data'] as const) {
    const folder = createTree(t);
    const write = (index: number, count = 3) =>
      lines().shuffle(8).write(folder, { shardSize: 4, shard: { count, index, policy } });
    t.deepEqual(await write(1), { elements: 10, shards: 3 });
    await t.throwsAsync(Dataset.load(folder).toArray(), { message: /lacks shard-00000-of-00003/ });
    await t.throwsAsync(write(0, 2), invalid(/3 hosts began it, and this job has 2/));
    await Promise.all(numbers(3).map((index) => write(index)));
    t.deepEqual(
      readdirSync(folder),
      numbers(3).map((i) => `shard-0000${i}-of-00003`),
    );
    t.deepEqual(sorted(await Dataset.load(folder).toArray()), numbers(30));
    rmSync(join(folder, 'shard-00002-of-00003'), { recursive: true });
    await lines().write(folder, { shard: { count: 3, index: 2, policy } });
    await t.throwsAsync(Dataset.load(folder).toArray(), { message: /ran different jobs/ });
  }
});

test("a host's interrupted write resumes", async (t) => {
  const [folder, shard] = [createTree(t), { count: 2, index: 1 }];
  const write = (bad: number) =>
    Dataset.range(40).map(failingAt(bad)).write(folder, { shardSize: 3, shard });
  await t.throwsAsync(write(21), { code: 'ERR_KERNEL' });
  await write(-1);
  const written = await Dataset.load(join(folder, 'shard-00001-of-00002')).toArray();
  t.deepEqual(
    written,
    numbers(20).map((i) => 2 * i + 1),
  );
});

const failingAt = (bad: number) => (x: number) => (x === bad ? (JSON.parse('') as number) : x);

test('between them, hosts list each reject once', async (t) => {
  const folder = createTree(t);
  const dataset = Dataset.range(20)
    .map(failingAt(3))
    .ignoreErrors()
    .map(failingAt(6))
    .ignoreErrors();
  const indices = [];
  for (const index of numbers(2)) {
    await dataset.write(folder, { shard: { count: 2, index } });
    const rejects = readFileSync(join(folder, `shard-0000${index}-of-00002/rejects.jsonl`), 'utf8');
    indices.push(
      rejects
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).index),
    );
  }
  t.deepEqual(indices, [[3], [5]]);
});

test('ignoreErrors may be added to a sharded write only where it moves no element', async (t) => {
  const options = { shardSize: 1, shard: { count: 2, index: 0 } };
  const mapped = Dataset.range(20).map(failingAt(8));
  const [plain, batched] = [createTree(t), createTree(t)];
  await t.throwsAsync(mapped.write(plain, options), { code: 'ERR_KERNEL' });
  t.like(await mapped.ignoreErrors().write(plain, options), { elements: 9 });
  await t.throwsAsync(mapped.batch(2).write(batched, options), { code: 'ERR_KERNEL' });
  await t.throwsAsync(
    mapped.batch(2).ignoreErrors().write(batched, options),
    mismatch(/after ignoreErrors/),
  );
});

test('caches keep the parts of hosts apart', async (t) => {
  const { lines } = linesOfFiles(t, 2);
  for (const cached of [lines().cache(), lines().cache(createTree(t))]) {
    for (const _ of numbers(2)) {
      t.deepEqual((await onHosts(2, () => cached)).flat(), numbers(20));
      t.deepEqual(await cached.toArray(), numbers(20));
    }
  }
});

test('hosts agree on a cached shuffle, whatever each has filled its cache with', async (t) => {
  const shuffled = () => Dataset.range(20).shuffle(20);
  for (const build of [() => shuffled().cache(), () => shuffled().cache(createTree(t))]) {
    const hosts = [build(), build(), build()];
    await hosts[0].toArray();
    await hosts[1].toArray({ shard: { count: 3, index: 1 } });
    const parts = await Promise.all(
      hosts.map((host, index) => host.toArray({ epoch: 1, shard: { count: 3, index } })),
    );
    t.deepEqual(sorted(parts.flat()), numbers(20));
  }
});

test('hosts use a cache that was filled with no shard, if nothing before it shuffles', async (t) => {
  const [{ lines }, folder] = [linesOfFiles(t, 2), createTree(t)];
  let calls = 0;
  const build = () =>
    lines()
      .map((x) => (calls++, x))
      .cache(folder);
  await build().toArray();
  t.deepEqual(sorted((await onHosts(2, build, { policy: 'data' })).flat()), numbers(20));
  t.is(calls, 20);
});

// These are never recorded again: users hold the like.
const recorded: Record<string, { checkpoint: string; rest: unknown[] }> = JSON.parse(
  readFileSync('test/fixtures/checkpoints/version-2.json', 'utf8'),
);

for (const [name, { build, shard }] of Object.entries(shardedExamples)) {
  test(`a version 2 checkpoint of ${name} still restores`, async (t) => {
    const { checkpoint, rest } = recorded[name];
    t.deepEqual(await build().toArray({ shard, restore: Buffer.from(checkpoint, 'base64') }), rest);
  });
}
