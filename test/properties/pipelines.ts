import fc from 'fast-check';
import { Dataset, type Context, type Tensor } from '../../src/index.ts';
import { failsAt, fold, functions, innerValues, kernels } from './functions.ts';
import * as model from './model.ts';

type Model = (epoch: bigint) => model.Item[];

/** What the pipelines of one trial share, across restores. */
export interface World {
  /** The failures that have been reported. A flaky one never happens again after that. */
  readonly reported: string[];
}

export interface Step {
  readonly name: keyof typeof steps;
  readonly a: number;
  readonly b: number;
  readonly how: 'closure' | 'async' | 'concurrent' | 'kernel';
}

type Built = [Dataset<number>, Model];
type Builder = (input: Dataset<number>, before: Model, step: Step, world: World) => Built;

/** One of the shared functions, in the form that the step asks for, with the options to go with it. */
function using(name: keyof typeof functions, { how }: Step, args?: number): [never, object] {
  if (how === 'kernel') return [kernels[name].with(args) as never, {}];
  const fn = (x: number, { index }: Context) => functions[name](x, { index, args } as Context);
  if (how === 'closure') return [fn as never, {}];
  const later = async (x: number, context: Context) => {
    for (let ticks = x % 4; ticks > 0; ticks--) await Promise.resolve();
    return fn(x, context);
  };
  return [later as never, how === 'concurrent' ? { concurrency: 3 } : {}];
}

const foldTensor = ({ data }: Tensor) => fold(data as Float64Array);
const simple =
  (
    build: (input: Dataset<number>, step: Step) => Dataset<number>,
    apply: (items: model.Item[], step: Step, epoch: bigint) => model.Item[],
  ): Builder =>
  (input, before, step) => [build(input, step), (epoch) => apply(before(epoch), step, epoch)];

const interleaving = (
  name: keyof typeof functions,
  inner: (x: number, modulus: number) => model.Item[],
) =>
  simple(
    (input, step) => {
      const [fn, options] = using(name, step, step.a + 6);
      return input
        .take(25)
        .interleave(fn, { ...options, cycleLength: step.a, blockLength: step.b });
    },
    (items, { a, b }) =>
      model.interleave(
        items.slice(0, 25).map((x) => (x === null ? [null] : inner(x, a + 6))),
        a,
        b,
      ),
  );

const steps = {
  map: simple(
    (input, step) => input.map(...using('scramble', step)),
    (items) => model.each(items, (x, index) => functions.scramble(x, { index } as Context)),
  ),
  fail: simple(
    (input, step) => input.map(...using('fail', step, step.a + 2)),
    (items, { a }) => model.failing(items, a + 2),
  ),
  flaky: ((input, before, { a }, { reported }) => [
    input.map((x, { random }) => {
      const id = `flaky ${random()}`;
      if (failsAt(x, a + 2) && !reported.includes(id)) throw new Error(id);
      return x;
    }),
    (epoch) => model.failing(before(epoch), a + 2),
  ]) satisfies Builder,
  filter: simple(
    (input, step) => input.filter(...using('keep', step)),
    (items) => items.filter((x) => x === null || functions.keep(x)),
  ),
  failingFilter: simple(
    (input, step) => input.filter(...using('keepOrFail', step, step.a + 3)),
    (items, { a }) => model.failing(items, a + 3).filter((x) => x === null || functions.keep(x)),
  ),
  arrays: interleaving('toArray', (x, modulus) => (failsAt(x, modulus) ? [null] : innerValues(x))),
  datasets: interleaving('toDataset', (x, modulus) => model.failing(innerValues(x), modulus)),
  innerBatches: interleaving('toBatches', (x, modulus) =>
    model.shuffle(model.windows(model.failing(innerValues(x), modulus), 2, 2), 2, 3, 0n),
  ),
  shuffle: simple(
    (input, { a, b }) => input.shuffle(a * b, { seed: a }),
    (items, { a, b }, epoch) => model.shuffle(items, a * b, a, epoch),
  ),
  take: simple(
    (input, { a, b }) => input.take(a * 7 + b),
    (items, { a, b }) => items.slice(0, a * 7 + b),
  ),
  skip: simple(
    (input, { a }) => input.skip(a),
    (items, { a }) => items.slice(a),
  ),
  shard: simple(
    (input, { a }) => input.shard(2, a % 2),
    (items, { a }) => items.filter((_, i) => i % 2 === a % 2),
  ),
  sample: simple(
    (input, { a }) => input.sample(0.75, { seed: a }),
    (items, { a }) => model.sample(items, 0.75, a),
  ),
  repeat: ((input, before) => [
    input.repeat(2),
    (epoch) => [...before(epoch * 2n), ...before(epoch * 2n + 1n)],
  ]) satisfies Builder,
  concat: simple(
    (input, { a }) => input.concat(Dataset.range(a)),
    (items, { a }) => [...items, ...Array(a).keys()],
  ),
  zip: simple(
    (input) => Dataset.zip({ i: Dataset.counter(), x: input }).map(({ i, x }) => i + x),
    (items) => model.each(items, (x, index) => x + index),
  ),
  enumerate: simple(
    (input) => input.enumerate().map(({ index, value }) => index + value),
    (items) => model.each(items, (x, index) => x + index),
  ),
  batch: simple(
    (input, { a }) => input.batch(a).map(foldTensor),
    (items, { a }) => model.windows(items, a, a),
  ),
  tensorBatch: simple(
    (input, step) =>
      input
        .map(...using('toTensor', step))
        .batch(step.a)
        .map((batch) => fold((batch as Tensor<'float64'>).data.filter((_, i) => i % 2 === 0))),
    (items, { a }) => model.windows(items, a, a),
  ),
  window: simple(
    (input, { a, b }) => input.window(a, { shift: b }).map(fold),
    (items, { a, b }) => model.windows(items, a, b),
  ),
  unbatch: simple(
    (input) => input.map((x) => innerValues(x).slice(0, 3)).unbatch(),
    (items) => model.expand(items, (x) => innerValues(x).slice(0, 3)),
  ),
  rebatch: simple(
    (input, { a }) =>
      input
        .map(innerValues)
        .rebatch(a + 2)
        .map(foldTensor),
    (items, { a }) => model.windows(model.expand(items, innerValues), a + 2, a + 2),
  ),
  group: simple(
    (input, { a, b }) => input.groupByWindow((x) => x % a, b).map(foldTensor),
    (items, { a, b }) => model.groups(items, a, b),
  ),
  unique: simple(
    (input) => input.unique(),
    (items) => items.filter((x, i) => x === null || items.indexOf(x) === i),
  ),
  scan: simple(
    (input) => input.scan(0, (sum, x) => [sum + x, (sum + x) % 1009]),
    (items) => {
      let sum = 0;
      return model.each(items, (x) => (sum += x) % 1009);
    },
  ),
  prefetch: simple(
    (input, { a }) => input.prefetch(a),
    (items) => items,
  ),
  ignoreErrors: ((input, before, _, world) => [
    input.ignoreErrors({ onError: (error) => report(world, error) }),
    (epoch) => before(epoch).filter(model.isValue),
  ]) satisfies Builder,
};

export function report({ reported }: World, { cause }: Error): void {
  reported.push((cause as Error | undefined)?.message ?? 'no cause');
}

/** Failures, and the operators that buffer them, come up more often than the rest. */
const NAMES = [
  ...Object.keys(steps),
  'fail',
  'flaky',
  'flaky',
  'shuffle',
  'shuffle',
  'batch',
  'ignoreErrors',
] as Step['name'][];

export const arbitrarySteps = fc.array(
  fc.record({
    name: fc.constantFrom(...NAMES),
    a: fc.integer({ min: 1, max: 5 }),
    b: fc.integer({ min: 1, max: 4 }),
    how: fc.constantFrom('closure', 'async', 'concurrent', 'kernel'),
  }),
  { minLength: 1, maxLength: 7, size: 'max' },
);

/** A live source gives chunks of one element, and a range chunks as large as are asked for. */
export function build(length: number, isLive: boolean, list: readonly Step[], world: World): Built {
  async function* count() {
    for (let i = 0; i < length; i++) yield i;
  }
  const source: Built = [
    isLive ? Dataset.fromGenerator(count) : Dataset.range(length),
    () => [...Array(length).keys()],
  ];
  return list.reduce(
    ([input, before], step) => steps[step.name](input, before, step, world),
    source,
  );
}
