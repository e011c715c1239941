import test from 'ava';
import { Tensor } from '../../src/index.ts';
import { collate } from '../../src/tensor/collate.ts';
import { collatedSpec } from '../../src/tensor/collation.ts';
import { checkSpec, formatSpec, specOf, specOfAll } from '../../src/tensor/spec.ts';
import { conforms } from '../support/operator-spec.ts';

test('a spec mirrors the element', (t) => {
  t.deepEqual(specOf({ image: Tensor.from([[1]], 'uint8'), pair: ['a', [1n, 2n]], note: null }), {
    image: { dtype: 'uint8', shape: [1, 1] },
    pair: [
      { dtype: 'string', shape: [] },
      { dtype: 'int64', shape: [2] },
    ],
    note: undefined,
  });
});

test('a value without a dtype or a shape has no spec', (t) => {
  for (const value of [[], [[1], [2, 3]], null, new Date(), new Map()])
    t.is(specOf(value), undefined);
});

test('the spec of many values is the narrowest that covers them', (t) => {
  const cases: [unknown[], string][] = [
    [
      [
        [[1, 2]],
        [
          [1, 2],
          [3, 4],
        ],
      ],
      'float64[?, 2]',
    ],
    [[1, [1]], 'unknown'],
    [[1, 1n], 'unknown'],
    [
      [
        { a: 1, b: 1 },
        { b: 'x', a: 2 },
      ],
      '{ a: float64, b: unknown }',
    ],
    [[{ a: 1 }, { a: 1, b: 1 }], 'unknown'],
    [[{ a: 1 }, { constructor: 1 }], 'unknown'],
    [[{ a: null }, { toString: 1 }], 'unknown'],
    [
      [
        { dtype: 'a', shape: 'b' },
        { dtype: 'c', shape: 'd' },
      ],
      '{ dtype: string, shape: string }',
    ],
  ];
  for (const [values, expected] of cases) t.is(formatSpec(specOfAll(values)), expected);
});

test('a declared spec is copied', (t) => {
  const declared = { x: [{ dtype: 'int8', shape: [null, 2] }], y: undefined };
  const spec = checkSpec(declared);
  declared.x[0].shape[1] = 3;
  t.is(formatSpec(spec), '{ x: [int8[?, 2]], y: unknown }');
});

test('a faulty spec is refused with its field', (t) => {
  t.throws(() => checkSpec({ x: ['int8'] }), { message: /"x\[0\]" is 'int8'/ });
  t.throws(() => checkSpec({ x: { dtype: 'int8', shape: [-1] } }), { message: /"x" is/ });
  t.throws(() => checkSpec({ dtype: 'int', shape: [] }), { message: /'int' is not a dtype/ });
});

test('a batch has the spec that is promised for it', (t) => {
  const leaves = [
    1,
    1n,
    'a',
    Buffer.from('b'),
    [1],
    [1, 2],
    Int8Array.of(1),
    Tensor.from([1]),
    { a: 1 },
  ];
  const pairs = leaves.flatMap((first) => leaves.map((second) => [first, second]));
  for (const element of [...leaves, ...pairs]) {
    const collation = { spec: specOf(element) };
    // Rows of unequal length have no spec, and cannot be stacked.
    if (collation.spec === undefined) continue;
    const spec = collatedSpec(collation, 2);
    t.true(conforms(collate([element, element], collation), spec), formatSpec(spec));
  }
});
