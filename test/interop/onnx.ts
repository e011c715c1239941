import test from 'ava';
import { InferenceSession, Tensor as OnnxTensor } from 'onnxruntime-node';
import { encodeModel, type OnnxDType } from '../../examples/support/onnx.ts';
import { Dataset, Tensor } from '../../src/index.ts';
import { toOnnx } from '../../src/interop/index.ts';
import { LENGTH, wide } from './kernels.ts';

/** A model that gives each input back, under its name with a prime. */
function echo(inputs: Record<string, OnnxDType>): Promise<InferenceSession> {
  const entries = Object.entries(inputs);
  const model = encodeModel({
    inputs,
    outputs: Object.fromEntries(entries.map(([name, dtype]) => [`${name}'`, dtype])),
    nodes: entries.map(([name]) => ({ op: 'Identity', inputs: [name], outputs: [`${name}'`] })),
  });
  return InferenceSession.create(model, { intraOpNumThreads: 1 });
}

const EXTREMES: Record<OnnxDType, (number | bigint | boolean | string)[]> = {
  float32: [-0, NaN, 2 ** -149, -Infinity],
  float64: [0.1, Number.MAX_VALUE, 5e-324, -0],
  int8: [-128, 127, 0, -1],
  int16: [-32768, 32767, 0, -1],
  int32: [-(2 ** 31), 2 ** 31 - 1, 0, -1],
  int64: [-(2n ** 63n), 2n ** 63n - 1n, 2n ** 53n + 1n, -1n],
  uint8: [0, 255, 1, 2],
  uint16: [0, 65535, 1, 2],
  uint32: [0, 2 ** 32 - 1, 1, 2],
  uint64: [0n, 2n ** 64n - 1n, 1n, 2n],
  bool: [true, false, false, true],
  string: ['', 'Zürich', '水車', '🌊'],
};

test('toOnnx takes every dtype through a model unchanged, also as a view or empty', async (t) => {
  for (const dtype of Object.keys(EXTREMES) as OnnxDType[]) {
    const session = await echo({ x: dtype });
    const { data } = Tensor.from(EXTREMES[dtype], dtype);
    const tail = Array.isArray(data) ? data.slice(1) : data.subarray(1);
    for (const x of [
      new Tensor(dtype, data, [2, 2]),
      new Tensor(dtype, tail),
      new Tensor(dtype, data.slice(0, 1), []),
      new Tensor(dtype, data.slice(0, 0), [2, 0]),
    ]) {
      const back = (await session.run(toOnnx({ x })))["x'"];
      t.deepEqual([back.type, back.dims, [...back.data]], [dtype, x.shape, [...x.data]]);
    }
  }
});

test('toOnnx gives plain values the dtypes that batch would, and a lone tensor no record', (t) => {
  const feeds = toOnnx({ rate: 0.5, ids: [[1n], [2n]], on: true, x: Int16Array.of(7) });
  t.deepEqual(
    Object.values(feeds).map(({ type, dims, data }) => [type, dims, [...data]]),
    [
      ['float64', [], [0.5]],
      ['int64', [2, 1], [1n, 2n]],
      ['bool', [], [1]],
      ['int16', [1], [7]],
    ],
  );
  const tensor = Tensor.from([1, 2], 'float32');
  t.true(toOnnx(tensor) instanceof OnnxTensor);
  t.is(toOnnx(tensor).data, tensor.data);
});

test('toOnnx refuses what a model would not get as it is, and names the field', (t) => {
  for (const [bad, reason] of [
    [Tensor.from([Buffer.of(255)], 'bytes'), /no dtype for bytes/],
    [Tensor.from(['a\0b']), /alter the string/],
    [Tensor.from(['\ud800']), /alter the string/],
    [{ values: Tensor.from([1]) }, /each input is one tensor/],
    [[[1], [1, 2]], /each input is one tensor/],
    [null, /each input is one tensor/],
  ] as const) {
    const { message } = t.throws(() => toOnnx({ good: 1, bad }), { code: 'ERR_INVALID_ARGUMENT' });
    t.regex(message, /^Cannot give "bad" to ONNX Runtime: /);
    t.regex(message, reason);
  }
});

test('feeds made from shared output run, and outlast the batches that follow', async (t) => {
  const session = await echo({ xs: 'float32' });
  const batches = Dataset.range(80).map(wide).batch(2);
  const feeds = [];
  for await (const batch of batches.iterator({ output: 'shared', threads: 1, memoryBudget: 1 })) {
    t.true(batch.xs.data.buffer instanceof SharedArrayBuffer);
    feeds.push(toOnnx(batch));
  }
  t.is(feeds.length, 40);
  for (const [index, feed] of feeds.entries()) {
    const { data } = (await session.run(feed))["xs'"];
    t.deepEqual([data[0], data[2 * LENGTH - 1]], [2 * index, 2 * index + 1]);
  }
});
