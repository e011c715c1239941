import { setImmediate as nextTurn } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { gzipSync } from 'node:zlib';
import * as tf from '@tensorflow/tfjs';
import test from 'ava';
import { Dataset, readLines } from '../../src/index.ts';
import { toTfjs } from '../../src/interop/index.ts';
import { createFile } from '../io/helpers.ts';
import { runNode } from '../loaders/project.ts';
import { leaks, live } from '../support/operator-leaks.ts';

const NUMBERS = Array.from({ length: 24 }, (_, index) => index);

/** Points on a line, with two fields that the model does not take. */
const points = (numbers: Dataset<number>) =>
  numbers.map((id) => ({ id, xs: { x: [id / 24], spare: [0] }, ys: [id / 12 + 1] })).batch(4);

function createModel(): tf.LayersModel {
  const inputs = tf.input({ shape: [1], name: 'x' });
  const dense = tf.layers.dense({ units: 1, kernelInitializer: 'zeros' });
  const model = tf.model({ inputs, outputs: dense.apply(inputs) as tf.SymbolicTensor });
  model.compile({ optimizer: tf.train.sgd(0.3), loss: 'meanSquaredError' });
  return model;
}

/**
 * Gives its test a model, and checks that the test leaves nothing behind. With any dataset, tfjs
 * itself loses the running sum of the loss in each epoch that fails midway.
 */
const withModel = test.macro(
  async (
    t,
    body: (context: typeof t, model: tf.LayersModel) => Promise<void>,
    failedEpochs: number = 0,
  ) => {
    const model = createModel();
    const before = tf.memory().numTensors;
    await body(t, model);
    t.is(tf.memory().numTensors, before + failedEpochs);
    t.deepEqual(await leaks(), []);
  },
);

const valuesOf = async (data: tf.data.Dataset<tf.Tensor>): Promise<unknown[]> =>
  (await data.toArray()).map((tensor) => tensor.arraySync());

test.serial('fitDataset learns, and needs no closing', withModel, async (t, model) => {
  const { history } = await model.fitDataset(toTfjs(points(live(NUMBERS).shuffle(24))), {
    epochs: 15,
    validationData: toTfjs(points(live(NUMBERS))),
    verbose: 0,
  });
  t.true((history.loss[0] as number) > 0.1);
  t.true((history.val_loss[14] as number) < 0.01);
});

test.serial('its epochs are those of a plain loop', withModel, async (t, model) => {
  const shuffled = (): Dataset<number> => Dataset.from(NUMBERS).shuffle(24, { seed: 1 });
  const orders: number[][] = [];
  const seen = shuffled().map((id, { epoch }) => ((orders[epoch] ??= []).push(id), id));
  await model.fitDataset(toTfjs(points(seen)), { epochs: 3, verbose: 0 });
  const plain = shuffled();
  t.deepEqual(orders, [await plain.toArray(), await plain.toArray(), await plain.toArray()]);
  t.is(new Set(orders.map(String)).size, 3);
});

test.serial('close ends a pass of batchesPerEpoch, and its file', withModel, async (t, model) => {
  // Only a compressed file stays open between reads.
  const path = createFile(t, 'ones.txt.gz', gzipSync('1\n'.repeat(2_000_000), { level: 0 }));
  const lines = readLines(path).map(Number);
  await using data = toTfjs(points(lines), { threads: 0, memoryBudget: 1 });
  await model.fitDataset(data, { epochs: 2, batchesPerEpoch: 3, verbose: 0 });
  t.is(data.pass.position, 6);
});

test.serial('close ends a pass that a callback stopped', withModel, async (t, model) => {
  await using data = toTfjs(points(live(NUMBERS).repeat()));
  const onBatchEnd = (): void => void (model.stopTraining = true);
  await model.fitDataset(data, { epochs: 5, callbacks: { onBatchEnd }, verbose: 0 });
  t.is(data.pass.position, 1);
});

test.serial('close disposes the batch on which the model failed', withModel, async (t, model) => {
  const tooWide = live(NUMBERS).map((id) => ({ xs: [id, id], ys: [id] }));
  await using data = toTfjs(tooWide.repeat().batch(2));
  await t.throwsAsync(model.fitDataset(data, { epochs: 1, verbose: 0 }), { message: /shape/ });
});

test.serial(
  'a failure or a refusal ends the pass by itself',
  withModel,
  async (t, model) => {
    const endless = live(NUMBERS).repeat();
    const failing = endless.map((id) => (id === 9 ? JSON.parse('{') : id) as number);
    await t.throwsAsync(model.fitDataset(toTfjs(points(failing)), { epochs: 1, verbose: 0 }), {
      code: 'ERR_KERNEL',
    });
    const large = endless.map((id) => ({ xs: [id], ys: [id === 9 ? 2n ** 40n : 1n] })).batch(4);
    await t.throwsAsync(model.fitDataset(toTfjs(large), { epochs: 1, verbose: 0 }), {
      message: /1099511627776n in "ys"/,
    });
  },
  2,
);

test.serial(
  'an abort rejects fitDataset',
  withModel,
  async (t, model) => {
    const controller = new AbortController();
    const data = toTfjs(points(live(NUMBERS).repeat()), { signal: controller.signal });
    const callbacks = { onBatchEnd: () => controller.abort(new Error('enough')) };
    await t.throwsAsync(model.fitDataset(data, { epochs: 1, callbacks, verbose: 0 }), {
      message: 'enough',
    });
  },
  1,
);

test.serial('a pass that nobody closes ends once it is collected', withModel, async (t, model) => {
  const data = toTfjs(points(live(NUMBERS).repeat()));
  await model.fitDataset(data, { epochs: 1, batchesPerEpoch: 1, verbose: 0 });
  await nextTurn();
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
  t.deepEqual(await leaks(), []);
  t.is(data.pass.position, 1);
});

test.serial('passes cut short by validationBatches do not pile up', withModel, async (t, model) => {
  let open = 0;
  const openAtStart: number[] = [];
  const counted = Dataset.fromGenerator(async function* () {
    openAtStart.push(open++);
    try {
      for (;;) yield await nextTurn(1);
    } finally {
      open--;
    }
  });
  await using validationData = toTfjs(points(counted));
  const data = toTfjs(points(Dataset.range(4)));
  await model.fitDataset(data, { epochs: 4, validationData, validationBatches: 1, verbose: 0 });
  t.deepEqual(openAtStart, [0, 0, 0, 0]);
});

test.serial('a pass that others interrupt loses and repeats nothing', async (t) => {
  const shuffled = Dataset.from(NUMBERS).shuffle(8, { seed: 1 });
  await using data = toTfjs(shuffled);
  const interrupted = await data.iterator();
  const order = [];
  for (let step = await interrupted.next(); !step.done; step = await interrupted.next()) {
    order.push(step.value.arraySync());
    await data.take(1).toArray();
    t.is(data.pass.epoch, order.length);
  }
  t.deepEqual(order, await shuffled.toArray({ epoch: 0 }));
});

test.serial('two passes can be read side by side', async (t) => {
  const data = toTfjs(live(NUMBERS));
  const pairs = await tf.data.zip<tf.Tensor[]>([data, data]).prefetch(3).toArray();
  t.deepEqual(
    pairs.map((pair) => pair.map((tensor) => tensor.arraySync())),
    NUMBERS.map((id) => [id, id]),
  );
});

test.serial('restore and epoch place the first pass, and later ones follow it', async (t) => {
  const shuffled = Dataset.from(NUMBERS).shuffle(24, { seed: 1 });
  const [fifth, sixth] = await Promise.all([5, 6].map((epoch) => shuffled.toArray({ epoch })));
  await using first = toTfjs(shuffled, { epoch: 5 });
  t.deepEqual(await valuesOf(first.take(10)), fifth.slice(0, 10));
  const resumed = toTfjs(shuffled, { restore: first.pass.save() });
  t.deepEqual([await valuesOf(resumed), await valuesOf(resumed)], [fifth.slice(10), sixth]);
  t.deepEqual(await valuesOf(first), sixth);
});

test.serial('size is the number of batches, where that is known', (t) => {
  const three = Dataset.range(10).batch(4);
  const sizes = [
    toTfjs(three),
    toTfjs(three.repeat()),
    toTfjs(three.filter(() => true)),
    toTfjs(three, { shard: { count: 2, index: 0 } }),
  ].map(({ size }): number | null => size);
  t.deepEqual(sizes, [3, Infinity, null, null]);
});

test.serial('toTfjs checks its arguments at once', (t) => {
  const code = 'ERR_INVALID_ARGUMENT';
  t.throws(() => toTfjs([1] as never), { code, message: /must be a Dataset/ });
  t.throws(() => toTfjs(Dataset.of(1), { output: 'shared' } as never), { code, message: /output/ });
  t.throws(() => toTfjs(Dataset.of(1), { epoch: -1 }), { code, message: /epoch/ });
});

test('a pass that is left open does not keep the process', async (t) => {
  const program = fileURLToPath(new URL('stop-early.js', import.meta.url));
  t.is(await runNode('.', [program, createFile(t, 'ones.txt', '1\n'.repeat(10_000))]), '6\n');
});
