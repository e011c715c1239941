import { threadId } from 'node:worker_threads';
import test from 'ava';
import { closePool, configurePool, Dataset } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { createWords, raise, waitUntil } from '../support/kernels.ts';
import { readSome } from '../support/resume.ts';

const upTo = (count: number) => [...Array(count).keys()];

test.serial('kernels run on several threads at once', async (t) => {
  const ids = await Dataset.range(2).map(kernels.meet.with(createWords())).toArray({ threads: 2 });
  t.is(new Set([...ids, threadId]).size, 3);
});

test.serial(
  'interleave kernels run on several threads at once, and their pipelines stay there',
  async (t) => {
    const places = await Dataset.range(2).interleave(kernels.innerThreads).toArray({ threads: 2 });
    t.true(places.every(({ inner, outer }) => inner === outer && outer !== threadId));
    t.is(new Set(places.map(({ outer }) => outer)).size, 2);
  },
);

test.serial('threads limits the threads that are used, and 0 uses this one', async (t) => {
  const ids = (threads: number) => Dataset.range(200).map(kernels.whichThread).toArray({ threads });
  t.deepEqual([...new Set(await ids(0))], [threadId]);
  const [only, ...others] = new Set(await ids(1));
  t.not(only, threadId);
  t.deepEqual(others, []);
});

test.serial('order holds when later elements finish first', async (t) => {
  const words = createWords();
  const elements = Dataset.range(30).map(kernels.holdFirst.with(words)).toArray({ threads: 2 });
  await waitUntil(words, 0, 3);
  raise(words, 1);
  t.deepEqual(await elements, upTo(30));
});

test.serial('ordered: false delivers around an element that blocks its thread', async (t) => {
  const words = createWords();
  const iterator = Dataset.range(30)
    .map(kernels.holdFirst.with(words), { ordered: false })
    .iterator({ threads: 2 });
  t.deepEqual(await readSome(iterator, 29), upTo(30).slice(1));
  raise(words, 1);
  t.deepEqual(await readSome(iterator, 2), [0]);
});

test.serial('an endless iterator does not starve the others', async (t) => {
  const greedy = Dataset.counter().map(kernels.double).iterator({ threads: 2 });
  await greedy.next();
  const draining = (async () => {
    for await (const _ of greedy.chunks());
  })();
  const others = upTo(5).map(() => Dataset.range(2000).map(kernels.double).toArray({ threads: 2 }));
  for (const elements of await Promise.all(others)) t.is(elements[1999], 3998);
  await greedy.return();
  await draining;
});

test.serial('an iterator gets by a thread that another one blocks', async (t) => {
  const words = createWords();
  const blocked = Dataset.range(2).map(kernels.holdFirst.with(words)).toArray({ threads: 2 });
  await waitUntil(words, 0, 1);
  t.is((await Dataset.range(5000).map(kernels.double).toArray({ threads: 2 })).length, 5000);
  raise(words, 1);
  t.deepEqual(await blocked, [0, 1]);
});

test.serial('setup runs once on each thread', async (t) => {
  const words = createWords();
  const states = await Dataset.range(500)
    .map(kernels.countedSetup.with(words))
    .repeat(3)
    .toArray({ threads: 2 });
  t.is(new Set(states).size, words[0]);
  t.true(words[0] <= 2);
});

test.serial('closing an iterator aborts the signal of calls in flight', async (t) => {
  const words = createWords();
  const iterator = Dataset.range(2).map(kernels.waitForAbort.with(words)).iterator({ threads: 2 });
  await iterator.next();
  const waiting = iterator.next();
  await waitUntil(words, 0, 1);
  await iterator.return();
  t.true((await waiting).done);
  await waitUntil(words, 1, 1);
});

test.serial(
  'a restore and a count run no kernel on the elements that they pass over',
  async (t) => {
    const words = createWords();
    const build = () =>
      Dataset.range(100_000).map(kernels.countCalls.with(words)).shuffle(10, { seed: 1 }).batch(5);
    t.is(await build().count(), 20_000);
    t.is(words[0], 0);
    const first = build().iterator({ threads: 0 });
    await readSome(first, 19_990);
    const restore = first.save();
    const rest = await readSome(first, Infinity);
    words[0] = 0;
    t.deepEqual(await build().toArray({ restore, threads: 2 }), rest);
    t.true(words[0] < 2000);
  },
);

test.serial('an iterator carries on when the pool is closed or resized under it', async (t) => {
  const iterator = Dataset.range(3)
    .flatMap(kernels.hundreds.with({ length: 100_000 }))
    .map(kernels.double)
    .iterator({ threads: 2 });
  const elements = await readSome(iterator, 10);
  await closePool();
  const middle = await readSome(iterator, 150_000);
  configurePool({ threads: 1 });
  const all = [...elements, ...middle, ...(await readSome(iterator, Infinity))];
  t.true(all.length === 300_000 && all.every((x, i) => x === i * 2));
  t.is(new Set(await Dataset.range(99).map(kernels.whichThread).toArray({ threads: 2 })).size, 1);
  configurePool({});
});
