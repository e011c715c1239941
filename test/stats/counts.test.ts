import './advice.ts';
import './distribution.ts';
import test from 'ava';
import { Dataset, type IteratorOptions, type NodeStats } from '../../src/index.ts';
import { double, identity } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';
import * as kernels from './kernels.ts';

async function statsOf(dataset: Dataset<unknown>, options: IteratorOptions = {}) {
  const iterator = dataset.iterator(options);
  await readSome(iterator, Infinity);
  return iterator.stats();
}

const column = (nodes: readonly NodeStats[], key: keyof NodeStats) =>
  nodes.map((node) => node[key]);

const asClosure =
  <In, Out>(fn: (x: In) => Out) =>
  (x: In) =>
    fn(x);

const WAYS = [
  { way: 'closures', threads: 0, as: asClosure, options: {} },
  { way: 'overlapping closures', threads: 0, as: asClosure, options: { concurrency: 3 } },
  { way: 'kernels on this thread', threads: 0, as: <F>(fn: F) => fn, options: {} },
  { way: 'kernels in the pool', threads: 2, as: <F>(fn: F) => fn, options: {} },
] as { way: string; threads: number; as: typeof asClosure; options: object }[];

for (const { way, threads, as, options } of WAYS) {
  test(`fused ${way} are counted one by one`, async (t) => {
    const dataset = Dataset.range(3000)
      .map(as(identity), options)
      .map(as(kernels.failOnTens) as never, options)
      .filter(as(kernels.isEven) as never, options)
      .ignoreErrors()
      .map(as(kernels.kilobyte), options)
      .batch(7);
    const { nodes } = await statsOf(dataset, { threads });
    t.deepEqual(column(nodes, 'elements'), [3000, 3000, 2700, 1200, 1200, 1200, 172]);
    t.deepEqual(column(nodes, 'errors'), [0, 0, 300, 0, 0, 0, 0]);
    t.like(column(nodes, 'bytes'), [24_000, 24_000, 21_600, 9600, 9600, 1.2e6]);
    t.true(Math.abs(nodes[6].bytes / 1.2e6 - 1) < 0.1);
    t.like(nodes[3], { filteredElements: 1200, droppedElements: 1500 });
    t.like(nodes[4], { filteredElements: undefined, droppedElements: 300 });
    t.deepEqual(
      nodes.map(({ executionTime }) => executionTime?.count),
      [undefined, 3000, 2700, 2700, undefined, 1200, undefined],
    );
    t.is(nodes[1].runsOn, threads > 0 ? 'pool' : 'calling thread');
  });

  test(`retries of ${way} are left out`, async (t) => {
    const dataset = Dataset.range(50).map(as(kernels.flaky), { ...options, retries: 1 });
    const { nodes } = await statsOf(dataset, { threads });
    t.like(nodes[1], { elements: 50, errors: 0, executionTime: { count: 50 } });
  });

  test(`a replay through ${way} is left out`, async (t) => {
    const dataset = Dataset.range(100)
      .map(as(double), options)
      .filter((x) => x % 4 === 0);
    const first = dataset.iterator({ threads });
    await readSome(first, 20);
    const restore = first.save();
    await first.return();
    const { nodes } = await statsOf(dataset, { threads, restore });
    t.deepEqual(column(nodes, 'elements'), [61, 61, 30]);
    t.is(nodes[2].droppedElements, 31);
  });
}

test('refilling a shuffle after a restore is left out', async (t) => {
  const dataset = Dataset.range(100).map(double).shuffle(10, { seed: 1 });
  const first = dataset.iterator({ threads: 2 });
  await readSome(first, 40);
  const restore = first.save();
  await first.return();
  const [source, map, shuffle] = (await statsOf(dataset, { threads: 2, restore })).nodes;
  t.deepEqual([source.elements, map.elements, shuffle.elements], [51, 51, 60]);
});

test('nodes have their names, prefixes and inputs', async (t) => {
  const sampled = await statsOf(Dataset.range(20).sample(0.5, { seed: 3, name: 'half' }));
  t.deepEqual(column(sampled.nodes, 'prefix'), ['Iterator::sample::range', 'Iterator::sample']);
  const [, { name, filteredElements, droppedElements, elements }] = sampled.nodes;
  t.deepEqual([name, filteredElements, droppedElements], ['half', elements, 20 - elements]);

  const shared = Dataset.range(5);
  const { nodes } = await statsOf(Dataset.zip({ a: shared, b: shared.unique((x) => x % 2) }));
  t.deepEqual(column(nodes, 'inputs'), [[], [0], [0, 1]]);
  t.deepEqual(column(nodes, 'op'), ['range', 'unique', 'zip']);
  t.like(nodes[1], { filteredElements: 2, droppedElements: 3 });
});

test('nodes that the engine moves, removes or runs itself are counted as written', async (t) => {
  const dataset = Dataset.range(100)
    .map(kernels.failOnTens)
    .take(25)
    .prefetch(0)
    .repeat(2)
    .ignoreErrors();
  const { nodes } = await statsOf(dataset, { threads: 0 });
  t.deepEqual(column(nodes, 'elements'), [50, 44, 50, 50, 44, 44]);
  t.is(nodes[1].errors, 6);
  t.is(nodes[5].droppedElements, 6);
});

test('a failure is counted where it arose, also one that ends the pass', async (t) => {
  const iterator = Dataset.from([1, 2, 3, 'four']).batch(2).iterator();
  await t.throwsAsync(readSome(iterator, 2));
  t.like(iterator.stats().nodes[1], { elements: 1, errors: 1 });
});

test('a host counts the elements that it makes', async (t) => {
  for (const threads of [0, 2]) {
    const shard = { count: 4, index: 1, policy: 'data' } as const;
    const { nodes } = await statsOf(Dataset.range(400).map(double).batch(10), { threads, shard });
    t.deepEqual(column(nodes, 'elements'), [100, 100, 10]);
  }
});

for (const threads of [0, 2]) {
  test(`Examples are counted wherever they are parsed, with ${threads} threads`, async (t) => {
    const records = Dataset.range(40).map(kernels.example);
    for (const dataset of [
      records.map(kernels.parse),
      records.batch(7).map(kernels.parse),
      records.map(kernels.parseInside),
      Dataset.range(4).interleave(kernels.parsedTens),
      Dataset.range(4).flatMap((i) => kernels.parsedTens(i)),
    ] as Dataset<unknown>[]) {
      const { nodes } = await statsOf(dataset, { threads });
      t.like(nodes.at(-1), {
        examplesCount: 40,
        featuresCount: { count: 40, sum: 120, min: 3, max: 3, p50: 3 },
        featureValuesCount: { count: 40, sum: 100, min: 1, max: 4, p50: 2, p90: 4 },
      });
      t.is(nodes[0].examplesCount, undefined);
    }
  });
}

test('a buffer shows what it holds, and its counts include that', async (t) => {
  const iterator = Dataset.range(1000).prefetch(10).iterator();
  t.like(iterator.stats(), { elapsedMs: 0, bottleneck: null, advice: [] });
  t.like(iterator.stats().nodes[1], { bufferSize: 0, bufferCapacity: 10 });
  await iterator.next();
  while (iterator.stats().nodes[1].bufferSize! < 10) await new Promise(setImmediate);
  const { nodes, memory } = iterator.stats();
  t.like(nodes[1], { bufferSize: 10, bufferCapacity: 10 });
  t.true(nodes[0].elements > 10 && memory.held === 80);
  await readSome(iterator, Infinity);
  const { bufferSize, bufferUtilization } = iterator.stats().nodes[1];
  t.deepEqual([bufferSize, bufferUtilization!.max, iterator.stats().memory.held], [0, 1, 0]);
});

test('statistics stand still once the iterator has closed, and are plain data', async (t) => {
  const iterator = Dataset.counter().map(double).batch(3).iterator({ threads: 2 });
  await readSome(iterator, 3);
  await iterator.return();
  const { elapsedMs, consumerWaitMs, nodes } = iterator.stats();
  await new Promise(setImmediate);
  t.like(iterator.stats(), { elapsedMs, consumerWaitMs });
  t.true(consumerWaitMs <= elapsedMs && nodes[1].threadUtilization! > 0);
  t.deepEqual(JSON.parse(JSON.stringify(nodes)), nodes);
});

test('a long chain of maps has statistics for each', async (t) => {
  let dataset = Dataset.range(3);
  for (let i = 0; i < 3000; i++) dataset = dataset.map((x) => x + 1);
  const { nodes } = await statsOf(dataset);
  t.true(nodes.length === 3001 && nodes.every(({ elements }) => elements === 3));
});
