import { execFileSync } from 'node:child_process';
import test from 'ava';
import { Dataset } from '../../src/index.ts';
import * as kernels from '../support/kernels.ts';
import { readSaving, readSome } from '../support/resume.ts';

async function saveAfter(dataset: Dataset<unknown>, count: number) {
  await using iterator = dataset.iterator();
  await readSome(iterator, count);
  return iterator.save();
}

const unseeded = () => Dataset.range(30).shuffle(8).map(kernels.draw).sample(0.8).batch(2);

test('five restores in a chain, one with no read between, join up to the unbroken run', async (t) => {
  const dataset = unseeded();
  const expected = await dataset.toArray({ epoch: 0 });
  const received = [];
  let restore = dataset.iterator({ epoch: 0 }).save();
  for (const [leg, count] of [2, 1, 0, 3, Infinity].entries()) {
    await using iterator = unseeded().iterator({ restore, threads: leg % 3 });
    t.is(iterator.position, received.length);
    received.push(...(await readSome(iterator, count)));
    restore = iterator.save();
  }
  t.deepEqual(received, expected);
});

test('after a restore anywhere in an epoch, later epochs are those of the unbroken run', async (t) => {
  const dataset = unseeded();
  await dataset.toArray();
  const { elements, checkpoints } = await readSaving(dataset);
  const later = [await dataset.toArray(), await dataset.toArray()];
  t.notDeepEqual(later[0], later[1]);
  for (const [position, restore] of checkpoints.entries()) {
    const fresh = unseeded();
    const iterator = fresh.iterator({ restore });
    t.is(iterator.epoch, 1);
    t.deepEqual(await readSome(iterator, Infinity), elements.slice(position));
    t.deepEqual([await fresh.toArray(), await fresh.toArray()], later);
  }
});

test('a checkpoint restores in another process, with prefetch and a final ignoreErrors added', async (t) => {
  const iterator = Dataset.range(40)
    .shuffle(9)
    .map(kernels.draw)
    .shuffle(5)
    .iterator({ threads: 2 });
  await readSome(iterator, 17);
  const script = `
    import { Dataset } from '${import.meta.resolve('../../src/index.js')}';
    import { draw } from '${import.meta.resolve('../support/kernels.js')}';
    const dataset = Dataset.range(40).prefetch().shuffle(9).map(draw, { name: 'new', retries: 2 }).prefetch(3).shuffle(5);
    const restore = Buffer.from('${Buffer.from(iterator.save()).toString('hex')}', 'hex');
    console.log(JSON.stringify(await dataset.ignoreErrors().prefetch().toArray({ restore, threads: 1 })));`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    encoding: 'utf8',
  });
  t.deepEqual(JSON.parse(printed), await readSome(iterator, Infinity));
});

test('a checkpoint holds positions, however much is buffered', async (t) => {
  const tensors = Dataset.range(3000)
    .map(kernels.filled.with({ length: 1000 }))
    .shuffle(1000)
    .batch(32)
    .prefetch();
  t.true((await saveAfter(tensors, 10)).length < 400);
});

test('a checkpoint lists only the failures that a replay meets', async (t) => {
  const failing = (x: number) => (x % 3 === 0 ? JSON.parse('') : x);
  const dataset = Dataset.range(1000).map(failing).ignoreErrors().shuffle(4).repeat().batch(8);
  let restore = await saveAfter(dataset, 500);
  for (let leg = 0; leg < 20; leg++) {
    await using iterator = dataset.iterator({ restore });
    await readSome(iterator, 100);
    restore = iterator.save();
    t.true(restore.length < 4000, `${restore.length} bytes`);
  }
});

test('another pipeline is refused with the cause', async (t) => {
  const restore = await saveAfter(
    Dataset.range(9)
      .map(kernels.faulty.with({ exit: 99 }))
      .batch(2),
    1,
  );
  const others: [Dataset<unknown>, RegExp][] = [
    [Dataset.range(9).batch(2), /saved by range > map > batch, and this is range > batch/],
    [
      Dataset.range(8)
        .map(kernels.faulty.with({ exit: 99 }))
        .batch(2),
      /range #1 has other/,
    ],
    [
      Dataset.range(9)
        .map(kernels.faulty.with({ exit: 98 }))
        .batch(2),
      /map #2 has other/,
    ],
    [
      Dataset.range(9)
        .map(kernels.faulty.with({ exit: 99 }))
        .batch(3),
      /batch #3 has other/,
    ],
    [
      Dataset.range(9)
        .map(kernels.hundreds.with({ exit: 99 } as never))
        .batch(2),
      /ran the kernel faulty, and now runs hundreds/,
    ],
  ];
  for (const [other, message] of others) {
    await t.throwsAsync(other.toArray({ restore }), { code: 'ERR_CHECKPOINT_MISMATCH', message });
  }
});

test('data that has become shorter is refused', async (t) => {
  let length = 9;
  const dataset = Dataset.of(0)
    .flatMap(() => Dataset.range(length))
    .filter(() => true);
  const restore = await saveAfter(dataset, 7);
  length = 3;
  await t.throwsAsync(dataset.toArray({ restore }), { code: 'ERR_CHECKPOINT_MISMATCH' });
});

test('damaged bytes are refused', async (t) => {
  const bytes = await saveAfter(Dataset.range(9), 2);
  const flipped = bytes.map((byte, i) => (i === bytes.length - 9 ? byte ^ 1 : byte));
  for (const restore of [flipped, bytes.subarray(0, -1), new Uint8Array(0)]) {
    t.throws(() => Dataset.range(9).iterator({ restore }), { code: 'ERR_CHECKPOINT_CORRUPT' });
  }
});
