import test from 'ava';
import fc from 'fast-check';
import { Dataset, Tensor } from '../../src/index.ts';
import { identity } from '../support/kernels.ts';

const throughKernel = (values: unknown[], threads: number) =>
  Dataset.from(values).map(identity).toArray({ threads });

test('any cloneable value crosses threads as structured cloning would leave it', async (t) => {
  const anything = fc.anything({
    withBigInt: true,
    withDate: true,
    withMap: true,
    withSet: true,
    withSparseArray: true,
    withBoxedValues: true,
    withNullPrototype: true,
    stringUnit: 'binary',
  });
  const values = fc.sample(anything, { seed: 1, numRuns: 1500 });
  for (const threads of [0, 2])
    t.deepEqual(await throughKernel(values, threads), structuredClone(values));
});

test('tensors, typed arrays and bytes keep their kind at any depth', async (t) => {
  const large = Buffer.alloc(100_000, 7);
  const values = [
    Tensor.from([[1n, 2n]]),
    Tensor.from([true, false]),
    Tensor.from([['a'], ['b']]),
    Tensor.from([Buffer.from('x')]),
    Tensor.from([], 'int8'),
    Tensor.from(3, 'float32'),
    {
      nested: [new Map([['key', { image: Tensor.from([1, 2], 'uint8') }]])],
      bytes: large.subarray(3, 9),
    },
    Int16Array.of(1, 2, 3).subarray(1),
    Uint8ClampedArray.of(1),
    large,
    Buffer.alloc(0),
    JSON.parse('{"__proto__": 1}'),
    Object.assign([1, 2], { label: 'a' }),
    '\ud800',
    -0,
  ];
  for (const threads of [0, 2]) {
    t.deepEqual(await throughKernel(values, threads), values);
    t.deepEqual(await throughKernel([{ bytes: Uint8Array.of(1) }], threads), [
      { bytes: Buffer.of(1) },
    ]);
  }
});

test('a value that contains itself, and a match of a regular expression, arrive whole', async (t) => {
  const loop: Record<string, unknown> = {};
  loop.left = loop.right = loop;
  const [arrived, match] = (await throughKernel([loop, /(?<word>b)/.exec('ab')], 2)) as [
    typeof loop,
    RegExpExecArray,
  ];
  t.is(arrived.left, arrived);
  t.deepEqual([match.index, match.groups?.word], [1, 'b']);
});
