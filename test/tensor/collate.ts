import test from 'ava';
import { Tensor } from '../../src/index.ts';
import { collate } from '../../src/tensor/collate.ts';
import type { Collation } from '../../src/tensor/collation.ts';

const [a, b] = [Buffer.from('a'), Buffer.from('bc')];
const float64 = (shape: number[], ...entries: number[]) =>
  new Tensor('float64', Float64Array.from(entries), shape);
const int8 = (shape: number[], ...entries: number[]) =>
  new Tensor('int8', Int8Array.from(entries), shape);
const int8Spec = { dtype: 'int8', shape: [] } as const;

/** Each case is the values of a field, what they are batched as, and the options. */
const STACKED: Record<string, [unknown[], unknown, Collation?]> = {
  'whole numbers as float64': [[1, 2], float64([2], 1, 2)],
  bigints: [[1n, -2n], new Tensor('int64', BigInt64Array.of(1n, -2n))],
  booleans: [[true, false], new Tensor('bool', Uint8Array.of(1, 0))],
  strings: [['a', ''], new Tensor('string', ['a', ''])],
  'bytes of any length, as Buffers': [[Uint8Array.of(97), b], new Tensor('bytes', [a, b])],
  'typed arrays': [[Int8Array.of(1, 2), Int8Array.of(3, 4)], int8([2, 2], 1, 2, 3, 4)],
  tensors: [[int8([1, 2], 1, 2), int8([1, 2], 3, 4)], int8([2, 1, 2], 1, 2, 3, 4)],
  'scalar tensors': [[int8([], 1), int8([], 2)], int8([2], 1, 2)],
  'nested arrays': [
    [
      [[1], [2]],
      [[3], [4]],
    ],
    float64([2, 2, 1], 1, 2, 3, 4),
  ],
  'arrays of strings': [[['a'], ['b']], new Tensor('string', ['a', 'b'], [2, 1])],
  'empty arrays as float64': [[[], []], float64([2, 0])],
  'mixed arrays as tuples': [
    [
      [1, 'a'],
      [2, 'b'],
    ],
    [float64([2], 1, 2), new Tensor('string', ['a', 'b'])],
  ],
  'arrays of bytes as tuples': [[[a], [b]], [new Tensor('bytes', [a, b])]],
  'arrays of tensors as tuples': [[[int8([], 1)], [int8([], 2)]], [int8([2], 1, 2)]],
  'records in any key order': [
    [
      { x: 1, y: 2 },
      { y: 4, x: 3 },
    ],
    { x: float64([2], 1, 3), y: float64([2], 2, 4) },
  ],
  'by the spec': [[1], int8([1], 1), { spec: { field: int8Spec } }],
  'by dtypes before the spec': [
    [1],
    float64([1], 1),
    { dtypes: { field: 'float64' }, spec: { field: int8Spec } },
  ],
  'only the numbers by one dtype': [
    [[1n, 'a', true]],
    [int8([1], 1), Tensor.from(['a']), Tensor.from([true])],
    { dtypes: 'int8' },
  ],
  'tuples by a list of dtypes': [
    [[1, true]],
    [int8([1], 1), int8([1], 1)],
    { dtypes: { field: ['int8', 'int8'] } },
  ],
  'with every dimension padded': [
    [[[1], [2]], [[3, 4]]],
    float64([2, 2, 2], 1, 9, 2, 9, 3, 4, 9, 9),
    { padding: { padValue: 9 } },
  ],
  'padded to a shape': [
    [int8([1, 1], 1)],
    int8([1, 1, 2], 1, 0),
    { padding: { padTo: [null, 2] } },
  ],
  'an empty list padded like the others': [[[], [1n]], Tensor.from([[0n], [1n]]), { padding: {} }],
  'text without the padding for numbers': [
    [['a'], []],
    Tensor.from([['a'], ['']]),
    { padding: { padValue: -1 } },
  ],
};

for (const [title, [values, expected, collation = {}]] of Object.entries(STACKED)) {
  test(`stacks ${title}`, (t) => {
    t.deepEqual(
      collate(
        values.map((field) => ({ field })),
        collation,
      ),
      { field: expected },
    );
  });
}

const holed = (...items: unknown[]) => Object.assign(new Array(items.length + 1), items);

/** Each case is the values of a field, the error, and the options. */
const REFUSED: Record<string, [unknown[], RegExp, Collation?]> = {
  null: [[1, null], /"field": element 1 of the batch is null/],
  'undefined at the start': [
    [undefined, 1],
    /"field": element 0 of the batch, undefined, has no dtype.*collate: false/,
  ],
  'a Date': [[new Date(0)], /"field": .* has no dtype/],
  'unequal types': [
    [1, 1n],
    /"field": element 1 of the batch is 1n, which differs in type or form from 1\./,
  ],
  'unequal dtypes': [[Int8Array.of(1), Int16Array.of(1)], /"field": element 1 .* differs/],
  'unequal shapes': [
    [[1], [1, 2]],
    /"field": element 1 .* shape \[2\], but the batch began with \[1\].*paddedBatch/,
  ],
  'ragged rows': [[[[1], [1, 2]]], /"field": .* has rows of unequal length/],
  'a missing field': [[{ x: 1 }, { y: 1 }], /"field": element 1 of the batch is { y: 1 }/],
  'an extra field': [[{ x: 1 }, { x: 1, y: 1 }], /"field": element 1/],
  'tuples of unequal length': [[[1, 'a'], [1]], /"field": element 1/],
  'null deep inside': [[{ boxes: [{ x: null }] }], /"field.boxes\[0\].x"/],
  'a hole in a tuple': [[holed(1, 'a')], /"field\[2\]"/],
  'a hole in a matrix': [[[[1, 2], holed(3)]], /"field\[1\]\[1\]"/],
  'a fraction as an integer': [
    [1.5],
    /1.5 in "field" does not fit the dtype int32/,
    { dtypes: 'int32' },
  ],
  'a bigint beyond int64': [[2n ** 63n], /in "field" does not fit the dtype int64/],
  'a value beyond its spec': [
    [128],
    /128 in "field" does not fit the dtype int8/,
    { spec: { field: int8Spec } },
  ],
  'text as a number': [['1'], /'1' in "field" does not fit/, { dtypes: { field: 'float32' } }],
  'a misspelt field in dtypes': [
    [1],
    /dtypes names "feld", but the fields are field/,
    { dtypes: { feld: 'int8' } },
  ],
  'a misspelt field in padValue': [
    [[1]],
    /padValue names "feld"/,
    { padding: { padValue: { feld: 1 } } },
  ],
  'a misspelt field in padTo': [[[1]], /padTo names "feld"/, { padding: { padTo: { feld: 1 } } }],
  'padTo by field for a vector': [
    [[1]],
    /padTo goes by field/,
    { padding: { padTo: { field: { x: 1 } } } },
  ],
  'padding that does not fit': [
    [Int8Array.of(1)],
    /200 in the padValue of "field" does not fit/,
    { padding: { padValue: 200, padTo: 2 } },
  ],
  'unequal ranks under padding': [[[1], [[1]]], /"field": element 1/, { padding: {} }],
};

for (const [title, [values, message, collation = {}]] of Object.entries(REFUSED)) {
  test(`refuses ${title}`, (t) => {
    t.throws(
      () =>
        collate(
          values.map((field) => ({ field })),
          collation,
        ),
      { code: 'ERR_INVALID_ARGUMENT', message },
    );
  });
}

test('keeps a field named __proto__', (t) => {
  const batch = collate([JSON.parse('{"__proto__": 1}')], {}) as object;
  t.deepEqual(Object.entries(batch), [['__proto__', float64([1], 1)]]);
});

test('writes every entry of memory that is not zeroed', (t) => {
  const dirty = (_: unknown, length: number) => new Float64Array(length).fill(7);
  t.deepEqual(
    collate([[[1]], [], [[2, 3]]], { padding: {} }, dirty),
    float64([3, 1, 2], 1, 0, 0, 0, 2, 3),
  );
});

test('refuses an element that contains itself', (t) => {
  const element: Record<string, unknown> = {};
  element.self = element;
  t.throws(() => collate([element], {}), { message: /over 32 levels deep/ });
});
