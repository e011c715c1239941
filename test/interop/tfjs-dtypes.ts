import * as tf from '@tensorflow/tfjs';
import test from 'ava';
import { Dataset, Tensor, type DType } from '../../src/index.ts';
import { toTfjs, type TfjsBatch } from '../../src/interop/index.ts';
import { LENGTH, wide } from './kernels.ts';

// Silences its advice to install a native backend.
tf.enableProdMode();

async function convert<T>(element: T): Promise<TfjsBatch<T>> {
  return (await toTfjs(Dataset.of(element)).toArray())[0];
}

const INT32 = [-(2 ** 31), 2 ** 31 - 1];

const CONVERSIONS: [DType, unknown[], tf.DataType, unknown[]?][] = [
  ['float32', [-0, NaN], 'float32'],
  ['float64', [0.1, 1e300], 'float32', [Math.fround(0.1), Infinity]],
  ['int8', [-128, 127], 'int32'],
  ['int16', [-32768, 32767], 'int32'],
  ['int32', INT32, 'int32'],
  ['int64', INT32.map(BigInt), 'int32', INT32],
  ['uint8', [0, 255], 'int32'],
  ['uint16', [0, 65535], 'int32'],
  ['uint32', [0, INT32[1]], 'int32'],
  ['uint64', [0n, BigInt(INT32[1])], 'int32', [0, INT32[1]]],
  ['bool', [true, false], 'bool', [1, 0]],
  ['string', ['', 'a\0水🌊'], 'string'],
];

test.serial('toTfjs converts each dtype as documented, at any shape', async (t) => {
  for (const [dtype, values, becomes, expected = values] of CONVERSIONS) {
    const { data } = Tensor.from(values as number[], dtype);
    for (const shape of [[2, 1], [], [3, 0]]) {
      const size = tf.util.sizeFromShape(shape);
      const tensor = await convert(new Tensor(dtype, data.slice(0, size), shape));
      t.deepEqual(
        [tensor.dtype, tensor.shape, [...tensor.dataSync()]],
        [becomes, shape, expected.slice(0, size)],
      );
    }
  }
});

test.serial('bytes become a string tensor with the same bytes', async (t) => {
  const bytes = [[255, 0], [], [1]];
  const buffers = bytes.map((values) => Buffer.from(values));
  const tensor = await convert(new Tensor('bytes', buffers, [3, 1]));
  t.deepEqual([tensor.dtype, tensor.shape], ['string', [3, 1]]);
  t.deepEqual(
    ((await tensor.bytes()) as Uint8Array[]).map((item) => [...item]),
    bytes,
  );
});

test.serial('records and tuples keep their form, and a field is made once', async (t) => {
  const batch = await convert({ xs: [Tensor.from([1]), { mask: [true] }] as const, ys: 3 });
  t.is(
    tf.tidy(() => batch.ys.rank),
    0,
  );
  t.is(batch.ys, batch.ys);
  t.is(batch.ys.arraySync(), 3);
  t.deepEqual([batch.xs[0].arraySync(), batch.xs[1].mask.dtype], [[1], 'bool']);
  batch.ys = batch.xs[0];
  t.is(batch.ys, batch.xs[0]);
});

test.serial('what tfjs cannot hold is refused by name, and leaves no tensor', async (t) => {
  const before = tf.memory().numTensors;
  for (const bad of [
    Tensor.from([2n ** 31n]),
    Tensor.from([-(2n ** 31n) - 1n]),
    Tensor.from([2n ** 64n - 1n], 'uint64'),
    Tensor.from([2 ** 31], 'uint32'),
    Tensor.from(['\ud800']),
    new Date(0),
    null,
  ]) {
    await t.throwsAsync(convert([Tensor.from([1]), { ids: bad }]), {
      code: 'ERR_INVALID_ARGUMENT',
      message: /"\[1\]\.ids"/,
    });
  }
  t.is(tf.memory().numTensors, before);
});

test.serial('no later batch changes or disposes an earlier one', async (t) => {
  const batches = Dataset.range(80).map(wide).batch(2);
  const kept = await toTfjs(batches, { threads: 1, memoryBudget: 1 })
    .map(({ xs }) => xs)
    .toArray();
  t.deepEqual(
    kept.map((xs) => [xs.dataSync()[0], xs.dataSync()[2 * LENGTH - 1]]),
    Array.from({ length: 40 }, (_, index) => [2 * index, 2 * index + 1]),
  );
});

test.serial('a tensor does not follow the shared memory that it was made from', async (t) => {
  const memory = new SharedArrayBuffer(4);
  const { floats, bytes } = await convert({
    floats: new Float32Array(memory),
    bytes: new Uint8Array(memory),
  });
  new Uint8Array(memory).fill(65);
  t.deepEqual([floats.arraySync(), bytes.arraySync()], [[0], '\0\0\0\0']);
});
