import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import test, { type ExecutionContext } from 'ava';
import { NODE } from '../../src/graph/node.ts';
import { Dataset, readLines, type MillraceError } from '../../src/index.ts';
import { distribute } from '../../src/service/index.ts';
import { keysFrom, packPlan } from '../../src/service/plan.ts';
import type { Sizing } from '../../src/service/splitting/splits.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { countTo, described, isEven, remainder, square } from './kernels.ts';
import { scratch, sorted, upTo } from './support.ts';

const SEED = 7;
const HERE = { threads: 0, seed: SEED, epoch: 0 };
const GRAPHS = new URL('../../../test/fixtures/graphs/', import.meta.url);
/** Nothing in this file connects. */
const redis = 'redis://127.0.0.1:1';

/** The elements of each split, or of the first `most`. */
async function split<T>(dataset: Dataset<T>, sizing: Sizing = {}, most = Infinity): Promise<T[][]> {
  const root = dataset[NODE];
  const { signal } = new AbortController();
  const { splits } = await packPlan(root, {
    ...sizing,
    keys: keysFrom(root, SEED),
    kernelRoot: undefined,
    signal,
  });
  const parts = upTo(Math.min(splits.count, most)).map((index) =>
    Dataset.wrap<T>(splits.at(index).node),
  );
  return Promise.all(parts.map((part) => part.toArray({ threads: 0 })));
}

function textFiles(t: ExecutionContext, count: number, lines: number): string {
  const folder = scratch(t);
  for (const file of upTo(count)) {
    writeFileSync(
      join(folder, `${file}.txt`),
      upTo(lines)
        .map((line) => `${file}-${line}\n`)
        .join(''),
    );
  }
  return join(folder, '*.txt');
}

const spelt = (elements: readonly unknown[]): string[] =>
  elements.map((each) => inspect(each)).sort();
const range = (stop: number): Dataset<number> => Dataset.range(stop);

const EXACT: Record<string, (t: ExecutionContext) => Dataset<unknown>> = {
  'a range with a step': () => Dataset.range(500, -300, -7),
  columns: () => Dataset.from({ a: upTo(90), b: upTo(90).map(String) }),
  'indices, epochs and draws': () => range(200).map(square).map(described),
  'a filter': () => range(300).filter(isEven),
  'batches, and what follows them': () => range(1003).map(square).batch(4).map(described),
  'batches of batches with no remainder': () =>
    range(1003).batch(3, { dropRemainder: true }).batch(5, { dropRemainder: true }),
  'windows that do not overlap': () => range(500).window(7),
  'steps that go by position': () =>
    range(900).map(described).skip(13).shard(3, 1).take(200).enumerate(),
  'zip and concat': () => Dataset.zip({ a: range(70).concat(range(90)), b: Dataset.counter(5) }),
  'a shuffle of the source': () => range(400).shuffle(100).map(described).take(333),
  'a global shuffle': () => range(400).map(described).globalShuffle(),
  'batches across the rounds of a repeat': () =>
    range(10).map(described).repeat(30).batch(4, { collate: false }),
  'a cache that fixes draws': () => range(10).map(described).cache().repeat(9),
  'a part of an endless stream': () => Dataset.random().take(100),
  'a shuffled list of files': (t) =>
    Dataset.listFiles(textFiles(t, 9, 1), { shuffle: true }).repeat(3),
  'the rounds of files': (t) => readLines(textFiles(t, 3, 4)).repeat(2),
  'inner datasets': () => range(100).flatMap(countTo),
  'a concat of filters': () => range(40).filter(isEven).concat(range(9).flatMap(countTo)),
};

for (const [name, build] of Object.entries(EXACT)) {
  test(`splits give the elements of the whole, in order: ${name}`, async (t) => {
    const dataset = build(t);
    const whole = await dataset.toArray(HERE);
    for (const splitSize of [undefined, 1, 11]) {
      const parts = await split(dataset, { splitSize });
      t.deepEqual(parts.flat(), whole);
      if (splitSize === 1) t.true(parts.length > 1);
    }
  });
}

test('nothing to split is no split', async (t) => {
  t.deepEqual(await split(range(0).repeat().map(square)), []);
  t.deepEqual(await split(range(9).filter(isEven).repeat(0)), []);
});

test('the default sizes are those that checkpoints were saved with', async (t) => {
  const count = async (dataset: Dataset<unknown>): Promise<number> => (await split(dataset)).length;
  const first = async (dataset: Dataset<unknown>): Promise<number> =>
    (await split(dataset, {}, 1))[0].length;
  t.is(await count(range(10)), 10);
  t.is(await count(range(640)), 32);
  t.is(await count(range(10_000)), 127);
  t.is(await count(range(640).batch(32)), 20);
  t.is(await count(range(640).filter(isEven).batch(10)), 4);
  t.is(await count(readLines(textFiles(t, 70, 1)).batch(32)), 70);
  t.is(await first(range(2 ** 50)), 65_536);
  t.is(await first(Dataset.counter()), 1024);
});

test('a far split of an endless repeat starts in its own round', async (t) => {
  const root = range(10).map(described).repeat()[NODE];
  const { signal } = new AbortController();
  const { splits } = await packPlan(root, { keys: [0n], kernelRoot: undefined, signal });
  const part = Dataset.wrap<{ value: number; epoch: number }>(splits.at(1e9 + 1).node);
  const [{ value, epoch }] = await part.take(1).toArray({ threads: 0 });
  t.deepEqual([value, epoch], [4, 102_400_000_102]);
});

test('an endless repeat of files is split round by round, with the epoch of each', async (t) => {
  const parts = await split(
    readLines(textFiles(t, 2, 1))
      .map(described)
      .repeat(),
    {},
    5,
  );
  t.deepEqual(
    parts.map(([{ value, epoch }]) => [value, epoch]),
    [
      ['0-0', 0],
      ['1-0', 0],
      ['0-0', 1],
      ['1-0', 1],
      ['0-0', 2],
    ],
  );
  t.is(new Set(parts.map(([{ draw }]) => draw)).size, 5);
});

test('no two splits are shuffled alike, even with a seed', async (t) => {
  const parts = await split(range(200).filter(isEven).shuffle(50, { seed: 1 }), { splitSize: 100 });
  t.deepEqual(
    sorted(parts.flat()),
    upTo(100).map((i) => 2 * i),
  );
  t.notDeepEqual(
    parts[0],
    parts[1].map((value) => value - 100),
  );
});

test('a hint deals out one large file, or what cannot be split', async (t) => {
  const lines = readLines(textFiles(t, 1, 100));
  t.is((await split(lines)).length, 1);
  const hinted: [Dataset<unknown>, Dataset<unknown>][] = [
    [lines.shardHint(), lines],
    [lines.globalShuffle().shardHint(), lines],
    [range(99).unique(remainder).shardHint().map(square), range(99).unique(remainder).map(square)],
  ];
  for (const [dataset, plain] of hinted) {
    const parts = await split(dataset);
    t.is(parts.length, 16);
    t.deepEqual(spelt(parts.flat()), spelt(await plain.toArray(HERE)));
  }
});

test('a disk cache keeps each split apart', async (t) => {
  const cached = range(6).map(square).cache(scratch(t));
  for (const _ of ['fill', 'serve'])
    t.deepEqual(await split(cached, { splitSize: 3 }), [
      [0, 1, 4],
      [9, 16, 25],
    ]);
});

const evens = range(100).filter(isEven);
const name = 'culprit';

const REFUSED: Record<string, () => Dataset<unknown>> = {
  scan: () => range(9).scan(0, (total, value) => [total + value, total], { name }),
  unique: () => range(9).unique(undefined, { name }),
  takeWhile: () => range(9).takeWhile(isEven, { name }),
  take: () => evens.take(5, { name }).map(square),
  skip: () => readLines('*.txt').skip(1, { name }),
  shard: () => evens.shard(2, 0, { name }),
  enumerate: () => evens.enumerate(0, { name }),
  zip: () => Dataset.zip({ a: evens, b: range(9) }, { name }),
  'take after a hint': () => evens.shardHint().take(5, { name }),
  'sliding windows': () => range(9).window(3, { shift: 1, name }),
  'a remainder of unknown length': () => evens.batch(4, { dropRemainder: true, name }),
  'a seeded sample': () => range(9).sample(0.5, { seed: 1, name }),
  'a limit on failures': () => evens.ignoreErrors({ limit: 3, name }).batch(2),
  'a global shuffle of files': () => readLines('*.txt').globalShuffle({ name }),
  'an endless hint': () => Dataset.counter().unique(remainder).shardHint({ name }),
  'a closure': () => range(9).map((value) => value, { name }),
  distribute: () => distribute(range(9), { redis, name }),
};

for (const [what, build] of Object.entries(REFUSED)) {
  test(`refuses ${what}, and names the operator`, (t) => {
    const error = t.throws<MillraceError>(() => distribute(build(), { redis }), {
      code: 'ERR_INVALID_ARGUMENT',
      message: /culprit/,
    });
    t.is(error.node, name);
  });
}

test('refuses a mixture', (t) => {
  t.throws(() => distribute(Dataset.sampleFrom([evens, range(9)]), { redis }), {
    message: /sampleFrom #\d+ draws on several inputs/,
  });
});

test('any pipeline runs as one split', async (t) => {
  const dataset = range(9).unique(remainder).take(5);
  t.deepEqual(await split(dataset.shardHint(), { splitSize: Infinity }), [await dataset.toArray()]);
});

test('imported graphs are split like any other', async (t) => {
  const names = ['filter_cast', 'flat_map_capture', 'parallel_interleave', 'parallel_map_prefetch'];
  names.push(
    'shuffled_files',
    'shuffle_batch',
    'skip_take_concatenate',
    'shard_unbatch_cache',
    'zip_compare',
  );
  for (const graph of names) {
    const dataset = fromGraphDef(readFileSync(new URL(`${graph}.pb`, GRAPHS)), { cwd: GRAPHS });
    t.deepEqual(spelt((await split(dataset)).flat()), spelt(await dataset.toArray(HERE)), graph);
  }
});

test('the cardinality is known only where splitting keeps it', (t) => {
  const consumer = { count: 2, index: 0 };
  t.is(distribute(range(100).batch(8), { redis }).cardinality, 13);
  t.is(distribute(range(100), { redis, consumer, sharding: 'off' }).cardinality, 100);
  t.is(distribute(range(100), { redis, consumer, sharding: 'static' }).cardinality, 'unknown');
  t.is(
    distribute(range(100).map(square).shuffle(9).repeat(2).batch(8), { redis }).cardinality,
    'unknown',
  );
  t.is(distribute(range(100).repeat(), { redis }).cardinality, Infinity);
  t.deepEqual(
    distribute(range(100).batch(8), { redis }).elementSpec,
    range(100).batch(8).elementSpec,
  );
});
