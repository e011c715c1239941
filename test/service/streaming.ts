import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Dataset, readJsonLines, readLines, Tensor, type MillraceError } from '../../src/index.ts';
import { distribute, type DistributeOptions } from '../../src/service/index.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { readSome } from '../support/resume.ts';
import { bulky, cube, described, failOn, flaky, isEven, jitter, never, square } from './kernels.ts';
import { Cluster, scratch, sorted, test, upTo } from './support.ts';

const GRAPHS = new URL('../../../test/fixtures/graphs/', import.meta.url);

let cluster: Cluster;
let jobs = 0;

test.before(async () => {
  cluster = await Cluster.start();
  await Promise.all([
    cluster.addWorker({ slots: 16 }),
    cluster.addWorker({ slots: 4, threads: 1 }),
  ]);
});

test.after.always(() => cluster.stop());

type Options = Partial<DistributeOptions>;

const remote = <T>(dataset: Dataset<T>, options: Options = {}): Dataset<T> =>
  distribute(dataset, { redis: cluster.url, job: `job ${jobs++}`, lanes: 4, ...options });

/** The datasets of all the consumers of one job. */
function consumers<T>(dataset: () => Dataset<T>, count: number, options: Options): Dataset<T>[] {
  const job = `job ${jobs++}`;
  return upTo(count).map((index) =>
    remote(dataset(), { job, ...options, consumer: { count, index } }),
  );
}

/** Its splits arrive in another order each time, in messages of a few elements. */
const jumbled = (count: number, bytes = 80_000) =>
  Dataset.range(count)
    .map(jitter.with(3), { ordered: false, concurrency: 3 })
    .map(bulky.with(bytes));

const idOf = ({ id }: { id: number }): number => id;

/** Reads a whole pass, and is restored after each of these numbers of elements. */
async function readInStints<T>(
  build: () => Dataset<T>,
  stints: readonly number[],
  between = (): void => {},
): Promise<T[]> {
  const elements: T[] = [];
  let restore: Uint8Array | undefined;
  for (const count of [...stints, Infinity]) {
    await using iterator = build().iterator({ restore });
    elements.push(...(await readSome(iterator, count)));
    restore = iterator.save();
    between();
  }
  return elements;
}

const idsOf = (batches: readonly Tensor[]): number[] =>
  batches.flatMap((batch) => batch.toArray() as number[]);

test('gives what the pipeline gives at home, with the same indices and draws', async (t) => {
  const dataset = Dataset.range(200).shuffle(50).map(described);
  const options = { seed: 3, epoch: 2 };
  const elements = await remote(dataset, { splitSize: 30 }).toArray(options);
  t.deepEqual(
    elements.toSorted((a, b) => a.index - b.index),
    await dataset.toArray(options),
  );
});

test('carries any element, also one of many frames', async (t) => {
  const values = [
    null,
    undefined,
    -0,
    2n ** 70n,
    '\ud800',
    Buffer.from('a'),
    new Map([[1, new Date(5)]]),
  ];
  const all = [
    ...values,
    {
      image: new Tensor(
        'float32',
        new Float32Array(400_000).map((_, i) => i),
        [2, 200_000],
      ),
    },
  ];
  const received = await remote(Dataset.from(all), {
    ordered: true,
    splitSize: 4,
    lanes: 1,
  }).toArray();
  t.deepEqual(received.slice(0, -1), values);
  const [{ image }, { image: sent }] = [received.at(-1), all.at(-1)] as {
    image: Tensor<'float32'>;
  }[];
  t.deepEqual(image.shape, sent.shape);
  t.true(Buffer.from(image.data.buffer).equals(Buffer.from(sent.data.buffer)));
});

for (const sharding of ['static', 'dynamic'] as const) {
  test(`${sharding} sharding gives disjoint, complete sets, whatever seeds the iterators have`, async (t) => {
    const datasets = consumers(() => Dataset.range(300).shuffle(300), 3, {
      sharding,
      splitSize: 20,
    });
    for (const _ of ['first epoch', 'second epoch']) {
      const sets = await Promise.all(datasets.map((dataset, seed) => dataset.toArray({ seed })));
      t.deepEqual(sorted(sets.flat()), upTo(300));
      t.true(sets.every((set) => set.length > 0));
    }
  });

  test(`${sharding} sharding is exact when both consumers are restored, from different moments`, async (t) => {
    const datasets = consumers(() => jumbled(240), 2, { sharding, splitSize: 12, lanes: 2 });
    const chained = datasets.map((dataset) => dataset.map(idOf).shuffle(7));
    const iterators = chained.map((dataset) => dataset.iterator());
    const before = await Promise.all(
      iterators.map((iterator, i) => readSome(iterator, 5 + 36 * i)),
    );
    const checkpoints = iterators.map((iterator) => iterator.save());
    // What they claim and receive from here on is forgotten.
    await Promise.all(iterators.map((iterator) => readSome(iterator, 30)));
    await Promise.all(iterators.map((iterator) => iterator.return()));
    const after = await Promise.all(
      chained.map((dataset, i) => dataset.toArray({ restore: checkpoints[i] })),
    );
    t.deepEqual(sorted([...before, ...after].flat()), upTo(240));
  });
}

test('under dynamic sharding, a consumer can be restored after the other has finished', async (t) => {
  const [slow, quick] = consumers(() => Dataset.range(200), 2, { splitSize: 10, lanes: 2 });
  const iterator = slow.iterator();
  const before = await readSome(iterator, 3);
  const restore = iterator.save();
  const [others] = await Promise.all([quick.toArray(), readSome(iterator, 30)]);
  await iterator.return();
  t.deepEqual(sorted([...before, ...others, ...(await slow.toArray({ restore }))]), upTo(200));
  t.true(others.length >= 130);
});

test('under dynamic sharding, a new iterator takes over from one with its index', async (t) => {
  const [first, second] = consumers(() => Dataset.range(200), 2, { splitSize: 10, lanes: 2 });
  const [old, successor] = [first.iterator(), first.iterator({ epoch: 0 })];
  await old.next();
  const head = await readSome(successor, 1);
  await t.throwsAsync(readSome(old, Infinity), {
    message: /Another iterator has become consumer 0/,
  });
  const rest = await Promise.all([readSome(successor, Infinity), second.toArray()]);
  t.deepEqual(sorted([...head, ...rest.flat()]), upTo(200));
});

test("under 'off' each consumer gets everything", async (t) => {
  const datasets = consumers(() => Dataset.range(50), 2, { sharding: 'off', splitSize: 10 });
  for (const set of await Promise.all(datasets.map((dataset) => dataset.toArray())))
    t.deepEqual(sorted(set), upTo(50));
});

test('static sharding has one order, through any restores', async (t) => {
  const build = (): Dataset<number> =>
    remote(jumbled(60, 20_000), { sharding: 'static', splitSize: 9, lanes: 3 }).map(idOf);
  const order = await build().toArray();
  t.deepEqual(order.slice(0, 14), [0, 1, 2, 3, 9, 10, 11, 12, 18, 19, 20, 21, 4, 5]);
  t.deepEqual(sorted(order), upTo(60));
  t.deepEqual(await readInStints(build, [1, 3, 9, 12, 2, 20]), order);
  const shuffled = (): Dataset<number> => build().shuffle(8, { seed: 1 });
  t.deepEqual(await readInStints(shuffled, [2, 17, 1, 25]), await shuffled().toArray());
});

const CHAINS: Record<string, (ids: Dataset<number>) => Dataset<number>> = {
  nothing: (ids) => ids,
  'shuffle and batch': (ids) =>
    ids
      .shuffle(16)
      .batch(5)
      .map((batch) => batch.toArray() as number[])
      .flatMap((list) => list),
  'a kernel and prefetch': (ids) => ids.map(jitter.with(1)).prefetch(40),
  'a cache': (ids) => ids.cache(),
};

for (const [name, chain] of Object.entries(CHAINS)) {
  test(`a chain of restores gives each element once, followed by ${name}`, async (t) => {
    const stints = [0, 1, 7, 30, 2, 41, 38, 1, 0];
    const slow = () => chain(remote(jumbled(120), { splitSize: 15 }).map(idOf));
    t.deepEqual(sorted(await readInStints(slow, stints)), upTo(120));
    // Here every save is in the middle of a message.
    const quick = () => chain(remote(Dataset.range(120), { splitSize: 50, lanes: 2 }));
    t.deepEqual(sorted(await readInStints(quick, stints)), upTo(120));
  });
}

test('a checkpoint can be restored with other lanes, and stays small', async (t) => {
  const build = (lanes: number) =>
    remote(Dataset.counter(), { splitSize: 500, lanes }).shuffle(100);
  await using iterator = build(8).iterator();
  const seen = await readSome(iterator, 20_250);
  const restore = iterator.save();
  t.true(restore.length < 3000);
  await using restored = build(1).iterator({ restore });
  seen.push(...(await readSome(restored, 15_000)));
  t.deepEqual(sorted(seen).slice(0, 30_000), upTo(30_000));
});

test('a checkpoint is refused by another pipeline, share or list of files', async (t) => {
  const folder = scratch(t);
  const code = 'ERR_CHECKPOINT_MISMATCH';
  const restore = remote(Dataset.range(9).map(square)).iterator().save();
  const share = { sharding: 'static', consumer: { count: 2, index: 1 } } as const;
  await t.throwsAsync(remote(Dataset.range(8).map(square)).toArray({ restore }), { code });
  await t.throwsAsync(remote(Dataset.range(9).map(square), share).toArray({ restore }), { code });
  writeFileSync(join(folder, 'b.txt'), '1\n2\n');
  const lines = remote(readLines(join(folder, '*.txt')));
  await using iterator = lines.iterator();
  await iterator.next();
  writeFileSync(join(folder, 'a.txt'), '0\n');
  await t.throwsAsync(lines.toArray({ restore: iterator.save() }), {
    code,
    message: /list of files/,
  });
});

test('each round of a repeat after it is a new epoch on the workers', async (t) => {
  const rounds = await remote(Dataset.range(1).map(described)).repeat(3).toArray({ seed: 1 });
  t.deepEqual(rounds, await Dataset.range(1).map(described).repeat(3).toArray({ seed: 1 }));
});

test('an endless repeat of nothing ends', async (t) => {
  t.deepEqual(await remote(Dataset.range(5).filter(never).repeat()).toArray(), []);
});

const graph = <T>(name: string): Dataset<T> =>
  fromGraphDef(readFileSync(new URL(`${name}.pb`, GRAPHS)), { cwd: GRAPHS });

const LINES = [3, 1, 5, 2].flatMap((count, file) =>
  upTo(count).map((line) => `part${file}-${line}`),
);
const ANSWERS = {
  range: upTo(10),
  range_square: upTo(10).map((i) => i * i),
  range_shard_hint: upTo(10),
  minimal_range_shard_hint: upTo(10),
  interleave_text_lines: LINES,
};

for (const [name, answer] of Object.entries(ANSWERS)) {
  test(`runs the graph ${name} under each sharding`, async (t) => {
    for (const sharding of ['off', 'static', 'dynamic'] as const) {
      const datasets = consumers(() => graph(name), 2, { sharding });
      const sets = await Promise.all(datasets.map((dataset) => dataset.toArray()));
      const wanted = sharding === 'off' ? [...answer, ...answer] : answer;
      t.deepEqual(sets.flat().map(String).sort(), wanted.map(String).sort());
    }
  });
}

test('runs the endless graph, whose splits never overlap', async (t) => {
  const datasets = consumers(() => graph<bigint>('infinite'), 2, { lanes: 2 });
  const sets = await Promise.all(datasets.map((dataset) => dataset.take(3000).toArray()));
  t.is(new Set(sets.flat()).size, 6000);
});

test("a kernel's error has its node, index, cause and the line that built it", async (t) => {
  const dataset = remote(Dataset.range(100).map(failOn.with([57]), { name: 'picky' }));
  const error = await t.throwsAsync<MillraceError>(dataset.toArray(), {
    code: 'ERR_KERNEL',
    message: /^picky \(streaming\.js:\d+\), element 57: Not this one/,
  });
  t.like(error, { node: 'picky', index: 57, cause: { name: 'RangeError', code: 'E_MINE' } });
  t.regex((error.cause as Error).stack!, /kernels\.js/);
});

test('an error names the file and line that its element came from', async (t) => {
  const path = join(scratch(t), 'a.jsonl');
  writeFileSync(path, '1\n2\n{\n');
  const unread = await t.throwsAsync<MillraceError>(remote(readJsonLines(path)).toArray());
  t.like(unread, { code: 'ERR_DATA_LOSS', source: { path, line: 3 } });
  const turnedDown = await t.throwsAsync<MillraceError>(
    remote(readLines(path).map(failOn.with(['2']))).toArray(),
  );
  t.like(turnedDown, { code: 'ERR_KERNEL', node: 'map #3', source: { path, line: 2 } });
});

test('a final ignoreErrors counts and reports on the consumer, once across restores', async (t) => {
  const failing = Dataset.range(60).map(failOn.with([4, 31, 59]));
  const heard: number[] = [];
  const build = () =>
    remote(failing.batch(4).ignoreErrors({ onError: ({ index }) => heard.push(index!) }));
  const ids = idsOf((await readInStints(build, [1, 4, 3, 2])) as Tensor[]);
  t.deepEqual(sorted([...ids, ...heard]), upTo(60));
  await t.throwsAsync(remote(failing.ignoreErrors({ limit: 2 })).toArray(), {
    message: /limit of 2/,
  });
});

test('a failure that stopped the consumer is tried again after a restore', async (t) => {
  const flag = join(scratch(t), 'flag');
  writeFileSync(flag, '');
  const dataset = remote(
    Dataset.range(60)
      .map(flaky.with({ every: 20, flag }))
      .batch(4),
    { splitSize: 30 },
  ).prefetch(9);
  const iterator = dataset.iterator();
  const batches: Tensor[] = [];
  await t.throwsAsync(async () => {
    for await (const batch of iterator) batches.push(batch);
  });
  rmSync(flag);
  batches.push(...(await dataset.toArray({ restore: iterator.save() })));
  t.deepEqual(sorted(idsOf(batches)), upTo(60));
});

for (const where of ['the workers', 'the consumer']) {
  test(`a failure that was dropped on ${where} and does not recur moves no other element`, async (t) => {
    const flag = join(scratch(t), 'flag');
    const ids = Dataset.range(400)
      .map(jitter.with(1), { concurrency: 8 })
      .map(flaky.with({ every: 10, flag }));
    const options = { splitSize: 200 };
    const batches =
      where === 'the workers'
        ? remote(ids.ignoreErrors().batch(4), options)
        : remote(ids.batch(4), options).ignoreErrors();
    writeFileSync(flag, '');
    const read = await readInStints(
      () => batches.shuffle(6),
      [30, 5],
      () => rmSync(flag, { force: true }),
    );
    const all = sorted(idsOf(read));
    t.deepEqual(all, [...new Set(all)]);
    t.deepEqual(
      all.filter((id) => id % 10 !== 3),
      upTo(400).filter((id) => id % 10 !== 3),
    );
  });
}

test('an element that fails only in the replay moves no other element in silence', async (t) => {
  const flag = join(scratch(t), 'flag');
  const ids = Dataset.range(200)
    .map(flaky.with({ every: 10, flag }))
    .ignoreErrors()
    .map(cube);
  const dataset = remote(ids, { splitSize: 100 })
    .shuffle(20)
    .map((value) => Math.round(Math.cbrt(value)))
    .ignoreErrors();
  const all = sorted(
    await readInStints(
      () => dataset,
      [70],
      () => writeFileSync(flag, ''),
    ),
  );
  t.deepEqual(all, [...new Set(all)]);
  t.deepEqual(
    all.filter((id) => id % 10 !== 3),
    upTo(200).filter((id) => id % 10 !== 3),
  );
});

test('stats() has the remote nodes', async (t) => {
  const dataset = Dataset.range(100)
    .map(failOn.with([8]))
    .filter(isEven as never)
    .ignoreErrors();
  const iterator = remote(dataset, { splitSize: 10 }).iterator();
  await readSome(iterator, Infinity);
  const { nodes } = iterator.stats();
  t.deepEqual(
    nodes.map(({ op, runsOn, elements, errors }) => [op, runsOn, elements, errors]),
    [
      ['range', 'remote', 100, 0],
      ['map', 'remote', 99, 1],
      ['filter', 'remote', 49, 0],
      ['distribute', 'calling thread', 49, 0],
      ['ignoreErrors', 'calling thread', 49, 0],
    ],
  );
  t.is(nodes[1].executionTime!.count, 99);
  t.is(nodes[2].droppedElements, 50);
});

test('write() after it resumes like any other', async (t) => {
  const folder = scratch(t);
  const dataset = remote(jumbled(100), { splitSize: 10 }).map(idOf);
  const onProgress = ({ shards }: { shards: number }): void => {
    if (shards === 2) throw new Error('Stop.');
  };
  await t.throwsAsync(dataset.write(folder, { shardSize: 15, onProgress, threads: 0 }), {
    message: 'Stop.',
  });
  await dataset.write(folder, { shardSize: 15, threads: 0 });
  t.deepEqual(sorted(await Dataset.load<number>(folder).toArray({ threads: 0 })), upTo(100));
});

test("the iterator's own sharding is refused, since hosts would see different orders", (t) => {
  const shard = { count: 2, index: 0 };
  const message = /Cannot shard the pipeline/;
  t.throws(() => remote(Dataset.range(9)).iterator({ shard }), { message });
  t.throws(() => readLines(remote(Dataset.listFiles('*.txt'))).iterator({ shard }), { message });
  const hinted = remote(Dataset.range(9).shardHint(), { ordered: true });
  t.throws(() => hinted.iterator({ shard: { ...shard, policy: 'hint' } }), { message });
});

test('explain() says which stages are remote', (t) => {
  t.is(
    remote(Dataset.range(9).map(square)).batch(2).explain(),
    'stage 1 (remote): range #1\nstage 2 (remote): map #2\nstage 3 (calling thread): distribute #3 > batch #4',
  );
});

test('a disk cache after it is filled anew if a pass was broken off', async (t) => {
  const cached = remote(jumbled(60), { splitSize: 10 }).map(idOf).cache(scratch(t));
  await cached.take(25).toArray({ threads: 0 });
  t.deepEqual(sorted(await cached.toArray({ threads: 0 })), upTo(60));
});
