import test from 'ava';
import { Tensor } from '../../src/index.ts';
import { encodeExample } from '../../src/tensorflow/index.ts';
import { libraryEncode } from './protobuf.ts';

test('encodeExample takes kinds from types, and sorts the fields', (t) => {
  const record = {
    g: Tensor.from([[1], [255]], 'uint8'),
    f: Int32Array.of(-1, 2 ** 31 - 1),
    e: [Buffer.of(255), new Uint8Array()],
    d: 'é',
    c: [true, false],
    b: -5n,
    a: 3,
  };
  const expected = libraryEncode({
    a: { dtype: 'float32', values: [3] },
    b: { dtype: 'int64', values: [-5n] },
    c: { dtype: 'int64', values: [1n, 0n] },
    d: { dtype: 'bytes', values: [Buffer.from('é')] },
    e: { dtype: 'bytes', values: [Buffer.of(255), Buffer.of()] },
    f: { dtype: 'int64', values: [-1n, 2n ** 31n - 1n] },
    g: { dtype: 'int64', values: [1n, 255n] },
  });
  t.deepEqual(encodeExample(record), expected);
});

test('encodeExample refuses what an Example would lose', (t) => {
  const cases: [value: unknown, message: RegExp][] = [
    [null, /"a" is null/],
    [{ b: 1 }, /"a" is \{ b: 1 \}/],
    [[1, 'x'], /"a" is \[ 1, 'x' \]/],
    [[[1], [2, 3]], /"a" is .* rectangular/],
    [BigUint64Array.of(2n ** 63n), /"a" does not fit int64/],
    [[0.1, 16_777_217], /"a" would become 16777216 .* Pass a bigint/],
    [1e39, /"a" is too large for float32/],
    ['\ud800', /"a" has half of a surrogate pair/],
  ];
  for (const [a, message] of cases) {
    t.throws(() => encodeExample({ a }), { code: 'ERR_INVALID_ARGUMENT', message });
  }
  t.throws(() => encodeExample([1]), { message: /made of a record/ });
});

test('encodeExample.with declares dtypes and shapes', (t) => {
  const encode = encodeExample.with({
    id: { dtype: 'int64', shape: [2] },
    mass: { dtype: 'float32' },
  });
  t.deepEqual(
    encode({ id: [16_777_217, -(2 ** 40) - 1], mass: 16_777_217, other: 1 }),
    encodeExample({ id: [16_777_217n, -(2n ** 40n) - 1n], mass: 16_777_216, other: 1 }),
  );
  t.throws(() => encode({ id: [1, 1.5] }), { message: /1.5 in the field "id" does not fit/ });
  t.throws(() => encode({ id: [1, 2 ** 53] }), { message: /Pass a bigint/ });
  t.throws(() => encode({ id: 1 }), { message: /"id" has the length 1/ });
  t.throws(() => encode({}), { message: /"id" is absent/ });
});
