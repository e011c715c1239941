import { Dataset, readLines, Tensor } from '../../src/index.ts';
import { double, draw, hundreds } from '../support/kernels.ts';

const FOLDER = 'test/fixtures/checkpoints';

const failing = (x: number) => (x % 5 === 3 ? (JSON.parse('') as number) : x);
const vectors = () => Dataset.range(40).map((x) => Array.from({ length: x % 6 }, () => x));
const later = async (x: number) => {
  for (let ticks = (x * 7) % 11; ticks > 0; ticks--) await Promise.resolve();
  return x;
};

/** Between them, these store every operator's parameters and state. None of them may ever change. */
export const examples: Record<string, () => Dataset<unknown>> = {
  sources: () =>
    Dataset.zip({
      range: Dataset.range(0, 30, 2, { dtype: 'int64' }),
      counter: Dataset.counter(5, 3),
      random: Dataset.random(),
      of: Dataset.of({ a: [1, 'b'] }).repeat(),
      from: Dataset.from({ x: Tensor.from([1, 2, 3], 'int8'), y: ['a', 'b', 'c'] }).repeat(9),
      generator: Dataset.fromGenerator(() => 'abcdefghijkl'),
    }),
  mixing: () =>
    Dataset.sampleFrom([Dataset.range(9), Dataset.range(20, 29)], { weights: [1, 2] }).concat(
      Dataset.chooseFrom([Dataset.range(3), Dataset.range(3, 6)], Dataset.from([0, 1, 1, 0])),
    ),
  positions: () =>
    Dataset.range(99)
      .skip(2)
      .shard(2, 1)
      .sample(0.9, { seed: 1 })
      .takeWhile((x) => x < 70)
      .enumerate(4)
      .take(20),
  kernels: () =>
    Dataset.range(40)
      .shuffle(7)
      .map(double)
      .filter(double)
      .map(draw)
      .shuffle(5, { seed: 2 })
      .batch(3),
  failures: () =>
    Dataset.range(60)
      .map(failing)
      .ignoreErrors()
      .map((x) => failing(x + 1))
      .batch(2)
      .shuffle(4)
      .ignoreErrors({ limit: 99 }),
  inner: () =>
    Dataset.range(4)
      .interleave(hundreds.with({ length: 5 }), { cycleLength: 2, blockLength: 2 })
      .flatMap((x) => [x, x]),
  windows: () =>
    Dataset.range(40).window(3, { shift: 2 }).unbatch().batch(4, { dtypes: 'int32' }).rebatch(3),
  values: () =>
    Dataset.range(40)
      .map((x) => ({ key: x % 17 }))
      .unique()
      .scan({ seen: new Map([[-0, 1n]]), at: new Date(0) }, (state, { key }) => [
        state,
        key + state.seen.size,
      ])
      .groupByWindow((x) => x % 3, 2),
  sequences: () =>
    Dataset.zip([
      vectors().paddedBatch(2, { padValue: -1 }),
      vectors().bucketByLength({ boundaries: [3], batchSizes: [3, 2] }),
      vectors().pack({ length: 7 }),
      vectors().pack({ length: 7, strategy: 'firstFit' }),
    ]),
  cache: () => Dataset.range(4).shuffle(4).cache().repeat(4),
  unordered: () => Dataset.range(20).map(later, { ordered: false, concurrency: 4 }),
  files: () =>
    readLines(Dataset.listFiles('*.txt', { cwd: FOLDER }), { cycleLength: 2 }).shuffle(3, {
      seed: 3,
    }),
};

export interface Recorded {
  /** Saved after five elements. */
  checkpoint: string;
  rest: string[];
}

export const spell = (element: unknown) =>
  JSON.stringify(element, (_, value) => {
    if (value instanceof Tensor) return value.toArray();
    return typeof value === 'bigint' ? `${value}n` : value;
  });
