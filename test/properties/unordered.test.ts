import test from 'ava';
import fc from 'fast-check';
import { Dataset, type Tensor } from '../../src/index.ts';
import { readSome } from '../support/resume.ts';
import { failsAt, kernels } from './functions.ts';
import { search } from './search.ts';

const MODULUS = 7;
const unordered = { ordered: false, concurrency: 4 };

/** Calls finish in an order that is different on every leg. */
function jittery<T>(salt: number, fn: (x: number) => T) {
  return async (x: number) => {
    for (let ticks = ((x + 1) * (salt * 37 + 11)) % 41; ticks > 0; ticks--) await Promise.resolve();
    return fn(x);
  };
}

type Step = [
  build: (input: Dataset<number>, salt: number) => Dataset<number>,
  keeps: (x: number) => boolean,
];

const steps = {
  closure: [
    (input, salt) =>
      input.map(
        jittery(salt, (x) => x),
        unordered,
      ),
    () => true,
  ],
  kernel: [
    (input) => input.map(kernels.fail.with(MODULUS) as never, { ordered: false }),
    (x) => !failsAt(x, MODULUS),
  ],
  filter: [
    (input, salt) =>
      input.filter(
        jittery(salt, (x) => x % 5 > 0),
        unordered,
      ),
    (x) => x % 5 > 0,
  ],
  plainFilter: [(input) => input.filter((x) => x % 4 > 0), (x) => x % 4 > 0],
  prefetch: [(input) => input.prefetch(6), () => true],
  ignoreErrors: [(input) => input.ignoreErrors(), () => true],
} satisfies Record<string, Step>;

const arbitraryTrial = fc.record({
  length: fc.integer({ min: 0, max: 120 }),
  names: fc.array(fc.constantFrom(...(Object.keys(steps) as (keyof typeof steps)[])), {
    minLength: 1,
    maxLength: 4,
  }),
  size: fc.integer({ min: 1, max: 5 }),
  legs: fc.array(fc.record({ reads: fc.nat(8), threads: fc.nat(2) }), { maxLength: 6 }),
});

test('with ordered: false before a batch, a restore at any point loses and repeats nothing', async (t) => {
  const property = fc.asyncProperty(arbitraryTrial, async ({ length, names, size, legs }) => {
    const batches: Tensor[] = [];
    let restore: Uint8Array | undefined;
    for (const [salt, { reads, threads }] of [...legs, { reads: Infinity, threads: 2 }].entries()) {
      const source = Dataset.range(length).shuffle(5, { seed: 1 });
      const dataset = names.reduce((input, name) => steps[name][0](input, salt), source);
      await using iterator = dataset
        .batch(size)
        .prefetch(2)
        .ignoreErrors()
        .iterator({ restore, threads });
      batches.push(...(await readSome(iterator, reads)));
      restore = iterator.save();
    }
    const received = batches
      .flatMap((batch) => batch.toArray() as number[])
      .toSorted((a, b) => a - b);
    const expected = [...Array(length).keys()].filter((x) =>
      names.every((name) => steps[name][1](x)),
    );
    return (
      received.join() === expected.join() &&
      batches.slice(0, -1).every(({ shape }) => shape[0] === size)
    );
  });
  await t.notThrowsAsync(fc.assert(property, search(120)));
});

test('ordered: false changes the order, unless something follows that resumes by position', async (t) => {
  const dataset = steps.closure[0](Dataset.range(40), 1);
  const inOrder = [...Array(40).keys()];
  t.notDeepEqual(await dataset.toArray(), inOrder);
  t.deepEqual(await dataset.repeat(1).toArray(), inOrder);
});
