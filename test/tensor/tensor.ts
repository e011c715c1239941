import test from 'ava';
import { Tensor } from '../../src/index.ts';

const invalid = (message: RegExp) => ({ code: 'ERR_INVALID_ARGUMENT', message });

test('the constructor wraps its data, as a vector by default', (t) => {
  const data = Float32Array.of(1, 2, 3, 4);
  t.is(new Tensor('float32', data).data, data);
  t.deepEqual(new Tensor('float32', data).shape, [4]);
  t.deepEqual(new Tensor('float32', data, [2, 1, 2]).toArray(), [[[1, 2]], [[3, 4]]]);
});

test('the constructor checks the dtype, the data and the shape', (t) => {
  const data = new Int8Array(2);
  t.throws(() => new Tensor('int' as never, data as never), invalid(/'int' is not a dtype/));
  t.throws(() => new Tensor('int32', [1] as never), invalid(/keeps its data as Int32Array/));
  t.throws(() => new Tensor('int8', data, [3]), invalid(/holds 3 entries, but the data has 2/));
  t.throws(() => new Tensor('int8', data, [-1, -2]), invalid(/a list of whole numbers/));
});

test('from takes the dtype from the JavaScript type', (t) => {
  const cases = [
    [[[1, 2]], 'float64', [1, 2]],
    [[1n], 'int64', [1]],
    [[true, false], 'bool', [2]],
    ['text', 'string', []],
    [[Buffer.from('ab')], 'bytes', [1]],
    [[[], []], 'float64', [2, 0]],
  ] as const;
  for (const [nested, dtype, shape] of cases) {
    const tensor = Tensor.from(nested as never) as Tensor;
    t.deepEqual([tensor.dtype, tensor.shape, tensor.toArray()], [dtype, shape, nested]);
  }
});

test('from copies a typed array', (t) => {
  const source = Int16Array.of(1, 2);
  const tensor = Tensor.from(source);
  source[0] = 9;
  t.deepEqual(tensor, new Tensor('int16', Int16Array.of(1, 2)));
});

for (const bits of [8n, 16n, 32n, 64n]) {
  const ranges = {
    [`int${bits}`]: [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n],
    [`uint${bits}`]: [0n, 2n ** bits - 1n],
  };
  for (const [name, [least, most]] of Object.entries(ranges)) {
    const dtype = name as 'int64';
    test(`${dtype} holds its whole range and nothing else`, (t) => {
      t.deepEqual([...Tensor.from([least, most], dtype).data].map(BigInt), [least, most]);
      for (const misfit of [least - 1n, most + 1n, 0.5, NaN, '1']) {
        t.throws(
          () => Tensor.from([misfit], dtype),
          invalid(new RegExp(`does not fit the dtype ${dtype}`)),
        );
      }
    });
  }
}

test('floats round, and bool takes only flags, 0 and 1', (t) => {
  t.deepEqual(Tensor.from([0.1], 'float32').toArray(), [Math.fround(0.1)]);
  t.deepEqual(Tensor.from([0, 1], 'bool').toArray(), [false, true]);
  t.throws(() => Tensor.from([2], 'bool'), invalid(/does not fit the dtype bool/));
});

test('bytes come out as Buffers', (t) => {
  t.deepEqual(new Tensor('bytes', [Uint8Array.of(97)]).toArray(), [Buffer.from('a')]);
});

test('from refuses ragged rows, mixed entries and holes', (t) => {
  t.throws(() => Tensor.from([[1], [2, 3]]), invalid(/rows of equal length/));
  const holed = Object.assign(new Array(2), { 0: 1 });
  const circular: unknown[] = [];
  circular.push(circular);
  for (const nested of [
    [1, 'a'],
    [1, [2]],
    [null],
    holed,
    [holed, [1, 2]],
    Object.assign(new Array(2), { 0: [1] }),
    circular,
  ]) {
    t.throws(() => Tensor.from(nested as never), invalid(/entries of one scalar type/));
  }
});
