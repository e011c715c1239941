import test from 'ava';
import { Dataset, type Context } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test('concurrency overlaps that many async calls, in order', async (t) => {
  const full = gate();
  let inFlight = 0;
  let most = 0;
  const call = async (x: number) => {
    if ((most = Math.max(most, ++inFlight)) === 3) full.open();
    await full.opened;
    inFlight--;
    return x;
  };
  t.deepEqual(await Dataset.range(20).map(call, { concurrency: 3 }).toArray(), [
    ...Array(20).keys(),
  ]);
  t.is(most, 3);
});

test('an element of a slow live source is not held back for the next', async (t) => {
  const never = new Promise(() => {});
  const live = Dataset.fromGenerator(async function* () {
    yield* [1, 2];
    await never;
  });
  const stalling = Dataset.range(1, 9).map((x) => (x < 3 ? x : never));
  for (const source of [live, stalling] as Dataset<number>[]) {
    await using iterator = source
      .map(kernels.double)
      .filter(() => true)
      .prefetch()
      .flatMap((x) => [x])
      .iterator();
    t.deepEqual(await readSome(iterator, 2), [2, 4]);
  }
});

test('the event loop turns, and an abort gets through, while nothing passes a filter', async (t) => {
  for (const start of [
    (d: Dataset<number>, signal: AbortSignal) => d.toArray({ signal }),
    (d: Dataset<number>, signal: AbortSignal) => d.count({ signal }),
  ]) {
    const controller = new AbortController();
    const reason = new Error('stop');
    setImmediate(() => controller.abort(reason));
    await t.throwsAsync(
      start(
        Dataset.counter().filter(() => false),
        controller.signal,
      ),
      { is: reason },
    );
  }
});

test('the event loop turns under a consumer that never waits', async (t) => {
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  for await (const _ of Dataset.counter()) if (hasTurned) break;
  t.true(hasTurned);
});

test('after an abort, next() rejects with the reason and save() still works', async (t) => {
  const controller = new AbortController();
  const dataset = Dataset.range(6);
  const iterator = dataset.iterator({ signal: controller.signal });
  await readSome(iterator, 2);
  controller.abort(new Error('stop'));
  await t.throwsAsync(iterator.next(), { message: 'stop' });
  t.deepEqual(await dataset.toArray({ restore: iterator.save() }), [2, 3, 4, 5]);
  await t.throwsAsync(dataset.toArray({ signal: controller.signal }), { message: 'stop' });
});

test('save() while next() is pending leaves out the element that has not arrived', async (t) => {
  const { open, opened } = gate();
  const entered = gate();
  const dataset = Dataset.range(4).map(async (x) => {
    if (x < 2) return x;
    entered.open();
    await opened;
    return x;
  });
  const iterator = dataset.iterator();
  await readSome(iterator, 2);
  const pending = iterator.next();
  await entered.opened;
  const restore = iterator.save();
  open();
  t.is((await pending).value, 2);
  t.deepEqual(await dataset.toArray({ restore }), [2, 3]);
});

test("context gives the position in the operator's input, and the round or pass", async (t) => {
  const place = (_: unknown, { index, epoch }: Context) => `${epoch}:${index}`;
  const dataset = Dataset.range(5)
    .filter((x) => x > 2)
    .map(place);
  t.deepEqual(await dataset.toArray(), ['0:0', '0:1']);
  t.is(await dataset.count(), 2);
  t.deepEqual(await dataset.toArray(), ['1:0', '1:1']);
  t.deepEqual(await dataset.repeat(2).toArray({ epoch: 7 }), ['0:0', '0:1', '1:0', '1:1']);
});

test('draws differ between elements, inner datasets, rounds and passes, and never with threads', async (t) => {
  const build = () =>
    Dataset.range(4)
      .flatMap(kernels.innerDraws)
      .concat(Dataset.range(9).map(kernels.draw))
      .repeat(2);
  const dataset = build();
  const draws = [...(await dataset.toArray({ seed: 1 })), ...(await dataset.toArray({ seed: 1 }))];
  t.is(new Set([...draws, ...(await build().toArray({ seed: 2 }))]).size, 42 * 3);
  t.true(draws.every((draw) => draw >= 0 && draw < 1));
  for (const threads of [0, 1, 2]) {
    t.deepEqual(await build().prefetch().toArray({ seed: 1, threads }), draws.slice(0, 42));
  }
});

test('bad options are refused at once', (t) => {
  for (const options of [
    { threads: -1 },
    { memoryBudget: 0 },
    { epoch: 0.5 },
    { output: 'x' },
    { restore: 'x' },
    { signal: {} },
    { seed: 'x' },
    { thread: 1 },
  ]) {
    t.throws(() => Dataset.range(1).iterator(options as never), { code: 'ERR_INVALID_ARGUMENT' });
  }
});

test('explain shows the stages and where each runs', (t) => {
  const loaded = Dataset.range(9)
    .shuffle(3)
    .map(kernels.double)
    .map(kernels.double, { name: 'again' })
    .filter(kernels.identity);
  t.is(
    Dataset.zip({ a: loaded.ignoreErrors().batch(2), b: Dataset.counter() })
      .map((x) => x, { concurrency: 2 })
      .map((x) => x, { concurrency: 'auto' })
      .explain(),
    [
      'stage 1 (calling thread): range #1 > shuffle #2',
      'stage 2 (pool): map #3 > again > filter #5 > ignoreErrors #6 > batch #7',
      'stage 3 (calling thread): counter #1',
      'stage 4 from 2 and 3 (calling thread): zip #8',
      'stage 5 (calling thread, concurrency 2): map #9',
      'stage 6 (calling thread, concurrency auto): map #10',
    ].join('\n'),
  );
});

test('break waits for a generator to clean up, but not for one that is stuck', async (t) => {
  for (const isStuck of [false, true]) {
    let hasCleanedUp = false;
    async function* generate() {
      try {
        for (;;) {
          yield 1;
          await new Promise(isStuck ? () => {} : setImmediate);
        }
      } finally {
        await new Promise(setImmediate);
        hasCleanedUp = true;
      }
    }
    for await (const _ of Dataset.fromGenerator(generate)) break;
    t.is(hasCleanedUp, !isStuck);
  }
});

test('count does not trust an infinite cardinality that a choice can cut short', async (t) => {
  t.is(await Dataset.chooseFrom([Dataset.counter()], Dataset.of(0)).count(), 1);
  t.is(await Dataset.sampleFrom([Dataset.range(3), Dataset.counter()]).count(), Infinity);
});

test('a deep pipeline runs and resumes, and one past the limit is refused', async (t) => {
  const deep = (depth: number) =>
    Array.from({ length: depth }).reduce<Dataset<number>>(
      (input) => input.filter(() => true),
      Dataset.range(3),
    );
  await using iterator = deep(399).iterator();
  await iterator.next();
  t.deepEqual(await deep(399).toArray({ restore: iterator.save() }), [1, 2]);
  t.throws(() => deep(400).iterator(), { code: 'ERR_LIMIT' });
  t.throws(() => deep(1).interleave((x) => [x], { cycleLength: 1e7 }), { code: 'ERR_LIMIT' });
});

test('the event loop turns among passes that are each too short to give way', async (t) => {
  let hasTurned = false;
  setImmediate(() => (hasTurned = true));
  // The first passes are slow enough to give way by themselves.
  for (let turns = 0; turns < 20; turns++) {
    for (let passes = 0; !hasTurned && passes < 20_000; passes++) await Dataset.range(1).toArray();
    t.true(hasTurned);
    hasTurned = false;
    setImmediate(() => (hasTurned = true));
  }
});
