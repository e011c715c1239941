import test from 'ava';
import { Dataset, type MillraceError } from '../../../src/index.ts';
import * as kernels from '../../support/kernels.ts';
import { createWords } from '../../support/kernels.ts';
import { readSome } from '../../support/resume.ts';

const upTo = (count: number, ...except: number[]) =>
  [...Array(count).keys()].filter((x) => !except.includes(x));

async function readAll(dataset: Dataset<number>, threads = 2) {
  const errors: Partial<MillraceError>[] = [];
  const onError = ({ code, node, index }: MillraceError) => errors.push({ code, node, index });
  return { elements: await dataset.ignoreErrors({ onError }).toArray({ threads }), errors };
}

test.serial(
  'a kernel that spins on one element and exits on another loses only those',
  async (t) => {
    const dataset = Dataset.range(600)
      .map(kernels.identity)
      .map(kernels.faulty.with({ spin: 150, exit: 420 }) as never, {
        name: 'guilty',
        timeoutMs: 400,
      })
      .map(kernels.identity) as Dataset<number>;
    t.deepEqual(await readAll(dataset), {
      elements: upTo(600, 150, 420),
      errors: [
        { code: 'ERR_TIMEOUT', node: 'guilty', index: 150 },
        { code: 'ERR_WORKER_LOST', node: 'guilty', index: 420 },
      ],
    });
  },
);

test.serial('a call that never settles times out on any thread count', async (t) => {
  const dataset = Dataset.range(9).map(kernels.faulty.with({ hang: 4 }), { timeoutMs: 400 });
  for (const threads of [0, 1]) {
    t.deepEqual(await readAll(dataset, threads), {
      elements: upTo(9, 4),
      errors: [{ code: 'ERR_TIMEOUT', node: 'map #2', index: 4 }],
    });
  }
});

test.serial('an uncaught error ends the thread, and is the cause', async (t) => {
  const error = await t.throwsAsync<MillraceError>(
    Dataset.range(9)
      .map(kernels.faulty.with({ crash: 5 }))
      .toArray({ threads: 2 }),
  );
  t.like(error, { code: 'ERR_WORKER_LOST', index: 5, cause: { message: 'uncaught' } });
});

test.serial('a lost task is tried again, and then as often as retries says', async (t) => {
  const exiting = (times: number, retries: number) =>
    readAll(
      Dataset.range(9).map(kernels.faulty.with({ exit: 3, exits: [createWords(), times] }), {
        retries,
      }),
    );
  t.deepEqual((await exiting(1, 0)).elements, upTo(9));
  t.deepEqual((await exiting(2, 0)).elements, upTo(9, 3));
  t.deepEqual((await exiting(2, 1)).elements, upTo(9));
});

test.serial('another iterator loses nothing when a thread dies', async (t) => {
  const innocent = Dataset.range(4)
    .interleave(kernels.hundreds.with({ length: 60_000 }), { blockLength: 60_000 })
    .iterator({ threads: 2 });
  const start = await readSome(innocent, 10);
  for (const exit of [0, 1]) await readAll(Dataset.range(2).map(kernels.faulty.with({ exit })));
  t.deepEqual([...start, ...(await readSome(innocent, Infinity))], upTo(240_000));
});

test.serial('an element of an inner dataset that ends its thread is stepped over', async (t) => {
  const dataset = Dataset.range(3).flatMap(kernels.hundreds.with({ length: 100, exit: 150 }));
  t.deepEqual(await readAll(dataset), {
    elements: upTo(300, 150),
    errors: [{ code: 'ERR_WORKER_LOST', node: 'flatMap #2', index: 1 }],
  });
});

test.serial('a restore does not run again the element that ended a thread', async (t) => {
  const exits = createWords();
  const faults = { exit: 3, exits: [exits, Infinity] as [Int32Array, number] };
  const dataset = Dataset.range(40)
    .map(kernels.faulty.with(faults))
    .ignoreErrors()
    .shuffle(10, { seed: 1 });
  const iterator = dataset.iterator({ threads: 2 });
  await readSome(iterator, 2);
  const restore = iterator.save();
  const rest = await readSome(iterator, Infinity);
  const exitsBefore = exits[0];
  t.deepEqual(await dataset.toArray({ restore, threads: 2 }), rest);
  t.is(exits[0], exitsBefore);
});

test.serial('a setup that hangs does not exempt other calls from their time limit', async (t) => {
  const words = createWords();
  await using hung = Dataset.range(2).map(kernels.hungSetup.with(words)).iterator({ threads: 2 });
  void hung.next();
  await kernels.waitUntil(words, 0, 2);
  await hung.return();
  const { errors } = await readAll(
    Dataset.range(2).map(kernels.faulty.with({ spin: 1 }), { timeoutMs: 200 }),
  );
  t.deepEqual(errors, [{ code: 'ERR_TIMEOUT', node: 'map #2', index: 1 }]);
});

test.serial('an uncaught null is a lost thread too', async (t) => {
  const reading = Dataset.range(1).map(kernels.crashesWithNull).toArray({ threads: 1 });
  t.like(await t.throwsAsync(reading), { code: 'ERR_WORKER_LOST', index: 0 });
});
