import test from 'ava';
import fc from 'fast-check';
import { PassIterator } from '../../src/engine/iterator.ts';
import { Pass } from '../../src/engine/pass.ts';
import { NODE } from '../../src/graph/node.ts';
import { Dataset, type Context, type IteratorOptions } from '../../src/index.ts';
import { draw } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';
import { failSome, kernels } from './functions.ts';
import { search } from './search.ts';

type Numbers = Dataset<number>;

const jitter = (x: number, { index, random }: Context) => x + index + Math.floor(random() * 1000);

/** Mostly what the rewrites move, and what they move it past. */
const steps = {
  closure: (input: Numbers) => input.map(jitter),
  overlapped: (input: Numbers) => input.map(async (x, at) => jitter(x, at), { concurrency: 3 }),
  kernel: (input: Numbers) => input.map<number>(kernels.scramble as never),
  draw: (input: Numbers) => input.map(draw).map((x) => Math.floor(x * 1000)),
  fail: (input: Numbers, n: number) => input.map((x) => failSome(x, n + 4)),
  prefetch: (input: Numbers, n: number) => input.prefetch(n),
  skip: (input: Numbers, n: number) => input.skip(n),
  take: (input: Numbers, n: number) => input.take(n * 12 - 1),
  shard: (input: Numbers, n: number) => input.shard(n + 1, n >> 1),
  repeat: (input: Numbers, n: number) => input.repeat(1 + (n >> 1)),
  shuffle: (input: Numbers, n: number) => input.shuffle(n + 1),
  filter: (input: Numbers) => input.filter((_, { random }) => random() < 0.8),
  ignoreErrors: (input: Numbers) => input.ignoreErrors(),
  globalShuffle(input: Numbers) {
    try {
      return input.globalShuffle();
    } catch {
      return input;
    }
  },
};

const arbitraryTrial = fc.record({
  list: fc.array(
    fc.tuple(fc.constantFrom(...(Object.keys(steps) as (keyof typeof steps)[])), fc.nat(3)),
    { minLength: 2, maxLength: 8, size: 'max' },
  ),
  reads: fc.nat(10),
  threads: fc.nat(2),
});

const open = (dataset: Numbers, rewrites: boolean, options: IteratorOptions) =>
  new PassIterator<number>(
    new Pass(dataset[NODE], { seed: 7, epoch: 1, ...options }, { rewrites }),
  );

test('rewrites change no element and no draw, and checkpoints pass both ways', async (t) => {
  let rewritten = 0;
  const property = fc.asyncProperty(arbitraryTrial, async ({ list, reads, threads }) => {
    const dataset = list
      .reduce<Numbers>((input, [name, n]) => steps[name](input, n), Dataset.range(60))
      .ignoreErrors();
    if (dataset.explain().includes('rewrite')) rewritten++;
    const expected = await readSome(open(dataset, false, { threads: 0 }), Infinity);
    for (const rewrites of [true, false]) {
      const first = open(dataset, rewrites, { threads });
      const start = await readSome(first, reads);
      const rest = open(dataset, !rewrites, { threads, restore: first.save() });
      await first.return();
      const all = [...start, ...(await readSome(rest, Infinity))];
      if (all.join() !== expected.join())
        throw new Error(`Expected\n${expected.join()}\nbut got\n${all.join()}`);
    }
  });
  await fc.assert(property, search(100));
  t.true(rewritten > 25);
});

test('explain() shows which rewrites fired, and the order that runs', (t) => {
  const dataset = Dataset.range(9).map(draw).shard(1, 0).skip(2).take(3);
  t.deepEqual(dataset.explain().split('\n'), [
    'stage 1 (calling thread): range #1 > skip #4 > take #5',
    'stage 2 (pool): map #2',
    'rewrite removeNoOps: shard #3',
    'rewrite selectFirst: shard #3, skip #4, take #5',
  ]);
  t.notRegex(Dataset.range(9).take(3).map(draw).explain(), /rewrite/);
  t.notRegex(Dataset.range(9).filter(draw).take(3).explain(), /rewrite/);
});

test('a function runs only on the elements that a later selection keeps', async (t) => {
  const seen: number[] = [];
  const dataset = Dataset.range(100).map((x, { index }) => (seen.push(index), x), {
    concurrency: 8,
  });
  t.deepEqual(await dataset.prefetch(50).skip(10).shard(20, 1).take(3).toArray(), [11, 31, 51]);
  t.deepEqual(seen, [11, 31, 51]);
});

test('a chain of 10,000 maps builds, explains and runs', async (t) => {
  for (const [fn, threads] of [
    [(x: number) => x + 1, 0],
    [kernels.next, 2],
  ] as const) {
    let chain: Numbers = Dataset.range(5);
    for (let i = 0; i < 10_000; i++) chain = chain.map(fn as never);
    t.regex(chain.explain(), /map #10001$/);
    t.deepEqual(await chain.skip(3).toArray({ threads }), [10_003, 10_004]);
  }
});

test('depth that cannot be fused is refused', async (t) => {
  let chain: Numbers = Dataset.range(5);
  for (let i = 0; i < 5000; i++)
    chain = chain
      .map((x) => x)
      .skip(i % 2)
      .filter(() => true);
  const refusal = { code: 'ERR_LIMIT', message: /more than 400 operators deep/ };
  await t.throwsAsync(async () => chain.toArray(), refusal);
  await t.throwsAsync(async () => chain.toArray({ shard: { count: 2, index: 0 } }), refusal);
});
