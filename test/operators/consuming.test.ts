import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { double, failingAtTwo, refuseTwo, TWO_FAILS } from '../support/operator-functions.ts';
import { leaks, live } from '../support/operator-leaks.ts';
import { readSome } from '../support/resume.ts';

test('toReadable streams every element, undefined too', async (t) => {
  t.deepEqual(
    await Dataset.from([0, '', undefined, { a: 1 }])
      .toReadable()
      .toArray(),
    [0, '', undefined, { a: 1 }],
  );
});

test('toReadable gives the elements before a failure, and then the failure', async (t) => {
  const seen: unknown[] = [];
  await t.throwsAsync(async () => {
    for await (const element of failingAtTwo(5).toReadable()) seen.push(element);
  }, TWO_FAILS);
  t.deepEqual(seen, [0, 1]);
});

test('toReadable does not take null for the end', async (t) => {
  await t.throwsAsync(Dataset.from([1, null, 2]).toReadable().toArray(), {
    message: /cannot carry a null element/,
  });
});

test.serial('toReadable closes its source when it is destroyed', async (t) => {
  for await (const element of live([1, 2, 3, 4]).toReadable()) if (element === 1) break;
  t.deepEqual(await leaks(), []);
});

test('chunks keeps to its limit, and a checkpoint follows the last chunk', async (t) => {
  const iterator = Dataset.range(7).iterator();
  t.deepEqual(await readSome(iterator.chunks(3), 1), [[0, 1, 2]]);
  t.deepEqual(await Dataset.range(7).toArray({ restore: iterator.save() }), [3, 4, 5, 6]);
  t.deepEqual(await readSome(iterator, 1), [3]);
  t.deepEqual(await readSome(iterator.chunks(2), 9), [[4, 5], [6]]);
  t.is(iterator.position, 7);
});

test('chunks ends a chunk before a failure', async (t) => {
  const chunks = failingAtTwo(5).iterator().chunks();
  const seen: number[] = [];
  await t.throwsAsync(async () => {
    for await (const chunk of chunks) seen.push(...chunk);
  }, TWO_FAILS);
  t.deepEqual(seen, [0, 1]);
});

test('chunks refuses a limit of 0', (t) => {
  t.throws(() => Dataset.range(1).iterator().chunks(0), {
    message: /limit must be a whole number of 1 or more/,
  });
});

test('reduce folds in order, and awaits its function', async (t) => {
  t.is(await Dataset.range(3).reduce((text, x) => text + x, '>'), '>012');
  t.is(
    await Dataset.range(3)
      .map(double)
      .reduce(async (text, x) => text + x, '>'),
    '>024',
  );
  t.is(await Dataset.range(0).reduce((text, x) => text + x, '>'), '>');
});

test.serial('reduce closes its source when its function throws', async (t) => {
  await t.throwsAsync(
    live([1, 2, 3, 4]).reduce((_, x) => refuseTwo(x), 0),
    { instanceOf: RangeError },
  );
  t.deepEqual(await leaks(), []);
});
