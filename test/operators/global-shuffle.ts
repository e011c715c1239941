import test from 'ava';
import { Dataset, type Context } from '../../src/index.ts';
import { permutation } from '../../src/random/permutation.ts';
import { Philox } from '../../src/random/philox.ts';
import { double } from '../support/kernels.ts';
import { failingAtTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';
import { readSome } from '../support/resume.ts';

const seed = 1;
/** Checkpoints hold positions in this order, so it never changes. */
const ORDER = [3, 5, 1, 2, 4, 0];
const unsupported = { code: 'ERR_UNSUPPORTED' } as const;

testOperator('globalShuffle', {
  'permutes a range': {
    build: () => Dataset.range(6).globalShuffle({ seed, name: 'mixed' }),
    named: 'mixed',
    yields: ORDER,
    spec: 'float64',
    cardinality: 6,
  },
  'permutes an array through kernels and read-ahead': {
    build: () => Dataset.from([0, 1, 2, 3, 4, 5]).map(double).prefetch(2).globalShuffle({ seed }),
    yields: ORDER.map((x) => 2 * x),
    cardinality: 6,
  },
  'keeps the positions that earlier steps see': {
    build: () =>
      Dataset.zip({ a: Dataset.counter(5).skip(1).shard(2, 1), b: Dataset.range(9).enumerate() })
        .map(({ a, b }, { index }: Context) => [a, b.index, index].join())
        .take(6)
        .globalShuffle({ seed }),
    yields: ORDER.map((i) => `${7 + 2 * i},${i},${i}`),
    cardinality: 6,
  },
  'permutes a permutation': {
    build: () => Dataset.range(6).globalShuffle({ seed }).globalShuffle({ seed }),
    yields: ORDER.map((i) => ORDER[i]),
    spec: 'float64',
    cardinality: 6,
  },
  'takes an empty input': {
    build: () => Dataset.range(0).globalShuffle(),
    yields: [],
    spec: 'float64',
    cardinality: 0,
  },
  'moves a failure like any element': {
    build: () => failingAtTwo(6).globalShuffle({ seed }),
    yields: ORDER.slice(0, ORDER.indexOf(2)),
    fails: TWO_FAILS,
    thenYields: ORDER.slice(ORDER.indexOf(2) + 1),
    cardinality: 6,
  },
  'refuses a filter': {
    build: () => Dataset.range(6).filter(Boolean).map(double).globalShuffle(),
    throws: /filter #2 has no random access. Put globalShuffle\(\) before it, or use shuffle/,
    ...unsupported,
  },
  'refuses a generator': {
    build: () => live([1]).globalShuffle(),
    throws: /has no random access. Use shuffle\(bufferSize\), or write\(\)/,
    ...unsupported,
  },
  'refuses an endless input': {
    build: () => Dataset.counter().globalShuffle(),
    throws: /counter #1 has no end/,
    ...unsupported,
  },
  'refuses more than it can number': {
    build: () => Dataset.range(2 ** 52 + 2).globalShuffle(),
    throws: /the limit is 2\^52/,
    code: 'ERR_LIMIT',
  },
});

test('globalShuffle gives each epoch its own order, unless told not to', async (t) => {
  const epochs = async (reshuffle: boolean) => {
    const all = await Dataset.range(30).globalShuffle({ reshuffle }).repeat(2).toArray();
    return [all.slice(0, 30), all.slice(30)] as const;
  };
  t.notDeepEqual(...(await epochs(true)));
  t.deepEqual(...(await epochs(false)));
});

test('globalShuffle starts and restores anywhere in a billion elements', async (t) => {
  let calls = 0;
  const all = Dataset.range(1e9)
    .map((x) => (calls++, x))
    .globalShuffle({ seed });
  const late = all.skip(999_999_990);
  const iterator = late.iterator();
  const elements = await readSome(iterator, 4);
  const restore = iterator.save();
  await iterator.return();
  elements.push(...(await late.toArray({ restore })));
  t.deepEqual(elements, await late.toArray({ epoch: 0 }));
  t.is(new Set(elements).size, 10);
  t.true(calls <= 30);
  t.is(await all.count(), 1e9);
});

test('a permutation has each number once, at any length', (t) => {
  for (const length of [1, 2, 15, 255, 256, 257, 1000, 65_537]) {
    const at = permutation(length, new Philox([BigInt(length), 0n]));
    const numbers = Float64Array.from({ length }, (_, i) => at(i)).sort();
    t.true(numbers.every((number, i) => number === i));
  }
  const at = permutation(2 ** 52, new Philox([1n, 0n]));
  const sample = Array.from({ length: 1000 }, (_, i) => at(2 ** 52 - 1 - i));
  t.is(new Set(sample).size, 1000);
  t.true(sample.every((number) => Number.isInteger(number) && number >= 0 && number < 2 ** 52));
});

/** For counts that should be equal. */
function chiSquared(keys: readonly unknown[], kinds: number): number {
  const counts = new Map<unknown, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  const mean = keys.length / kinds;
  return [...counts.values()].reduce((sum, count) => sum + count ** 2 / mean, 0) - keys.length;
}

test('permutations are even over seeds, and neighbours land apart', (t) => {
  const orders = Array.from({ length: 4800 }, (_, key) =>
    [0, 1, 2, 3].map(permutation(4, new Philox([BigInt(key), 0n]))).join(),
  );
  // Chance passes these bounds once in a thousand times.
  t.true(chiSquared(orders, 24) < 49.8);
  const at = permutation(1e9, new Philox([5n, 0n]));
  const tenth = (i: number) => Math.floor(at(i) / 1e8);
  const pairs = Array.from({ length: 20_000 }, (_, i) => tenth(2 * i) * 10 + tenth(2 * i + 1));
  t.true(chiSquared(pairs, 100) < 148.3);
});
