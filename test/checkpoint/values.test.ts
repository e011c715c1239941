import { deepStrictEqual } from 'node:assert';
import test from 'ava';
import fc from 'fast-check';
import { Dataset, Tensor } from '../../src/index.ts';
import { readSaving } from '../support/resume.ts';

/** Saves after the first output, when the next one is not read yet. */
async function saveAfterFirst(dataset: Dataset<unknown>) {
  const iterator = dataset.iterator();
  await iterator.next();
  await iterator.return();
  return iterator.save();
}

/** Its elements come one at a time, so a checkpoint holds the state itself and no span to replay. */
const oneByOne = <T>(elements: readonly T[]) =>
  Dataset.fromGenerator(async function* () {
    yield* elements;
  });

/** The restored pipeline is built without the value, so it can have it from the checkpoint alone. */
const holders = {
  async scan(value: unknown) {
    const build = (first: unknown) =>
      oneByOne([first, 0]).scan<unknown, unknown>(0, (last, x) => [x, last]);
    const [restored] = await build(0).toArray({ restore: await saveAfterFirst(build(value)) });
    return restored;
  },
  async groupByWindow(value: unknown) {
    const build = (first: unknown) =>
      oneByOne([first, 1, 2, 3]).groupByWindow((_, { index }) => index % 3 === 0, 2, {
        collate: false,
      });
    const [group] = await build(0).toArray({ restore: await saveAfterFirst(build(value)) });
    return group[0];
  },
};

const shared = new Int16Array(new SharedArrayBuffer(4)).fill(7);

const SURVIVORS = {
  bigints: [0n, -1n, 2n ** 63n, -(2n ** 63n) - 1n, 2n ** 64n, -(3n ** 500n)],
  'special numbers': [
    NaN,
    Infinity,
    -Infinity,
    -0,
    2 ** 53,
    -(2 ** 31) - 1,
    0.1,
    Float64Array.of(-0),
  ],
  'undefined and null': { missing: undefined, empty: null },
  'Maps and Sets': new Map<unknown, unknown>([
    [1, new Set(['a', 1n])],
    [{ key: 1 }, new Map()],
  ]),
  'Dates and patterns': [new Date(-1), Object.assign(/a\d/giu, { lastIndex: 2 })],
  bytes: [Buffer.from('abc').subarray(1), Uint8Array.of(1), Uint8Array.of(1, 2).buffer],
  views: [
    new DataView(Uint8Array.of(1, 2, 3).buffer, 1),
    Float32Array.of(1, 2, 3).subarray(1),
    shared,
  ],
  'typed arrays': [
    ...[Int8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array].map(
      (kind) => new kind([1, 200]),
    ),
    BigInt64Array.of(-1n),
    BigUint64Array.of(2n ** 63n),
  ],
  tensors: [
    Tensor.from([[true]]),
    Tensor.from('a'),
    Tensor.from([Buffer.from('b')]),
    Tensor.from([], 'int8'),
  ],
  'a __proto__ key': JSON.parse('{"__proto__": {"a": 1}, "constructor": 2}'),
  'lone surrogates': { '\ud800': ['\udfff', `${'long '.repeat(50)}\ud800`, '😀'] },
  holes: Object.assign(new Array(4), { 1: undefined }),
  'an object without a prototype': Object.assign(Object.create(null), { a: 1 }),
};

class Point {
  x = 1;
}

const nested = (depth: number): unknown => (depth === 0 ? 0 : [nested(depth - 1)]);

const REFUSED: [unknown, string][] = [
  [function step() {}, '[Function: step]'],
  [Symbol('tag'), 'Symbol(tag)'],
  [new Point(), 'an instance of Point'],
  [new (class Stack extends Array {})(), 'an instance of Stack'],
  [new URL('file:///data'), 'an instance of URL'],
  [new SharedArrayBuffer(1), 'an instance of SharedArrayBuffer'],
  [{ [Symbol('tag')]: 1 }, 'an object with a symbol as a key'],
  [Object.assign([1], { '01': 2 }), 'an instance of Array with the property "01"'],
  [Object.assign(new Map(), { total: 2 }), 'an instance of Map with the property "total"'],
];

for (const [op, roundTrip] of Object.entries(holders)) {
  for (const [title, value] of Object.entries(SURVIVORS)) {
    test(`${op} restores ${title}`, async (t) => {
      const restored = await roundTrip(value);
      t.not(restored, value);
      deepStrictEqual(restored, value);
    });
  }

  test(`${op} restores shared and circular references`, async (t) => {
    const parts = [Buffer.from('a'), Tensor.from([1]), new Date(0), new Map([[1, {}]]), {}];
    const value = { parts, again: [...parts], members: new Set<unknown>(parts) };
    value.members.add(value);
    const restored = (await roundTrip(value)) as typeof value;
    t.deepEqual(restored.parts, parts);
    t.true(
      restored.parts.every((part, i) => part === restored.again[i] && restored.members.has(part)),
    );
    t.true(restored.members.has(restored));
  });

  for (const [value, description] of REFUSED) {
    test(`${op} says that it cannot store ${description}`, async (t) => {
      const { message } = await t.throwsAsync(roundTrip({ items: [0, value] }), {
        code: 'ERR_UNSUPPORTED',
      });
      t.true(
        message.includes(`what ${op} holds`) && message.includes(`.items[1] is ${description}.`),
        message,
      );
    });
  }
}

test('an invalid Date stays invalid', async (t) => {
  t.is(((await holders.scan(new Date(NaN))) as Date).getTime(), NaN);
});

test('state that is too deep is refused before the stack overflows', async (t) => {
  await t.throwsAsync(holders.scan(nested(1000)), { message: /over 200 levels deep/ });
});

test('unique remembers keys that msgpack would merge', async (t) => {
  const keys = ['\ud800', '\udc00', '\ufffd', NaN, undefined, null, 1, 1n, 2n ** 70n, { a: 1 }];
  const build = () => oneByOne([...keys, ...keys]).unique();
  const { checkpoints } = await readSaving(build());
  for (const [position, restore] of checkpoints.entries()) {
    t.deepEqual(await build().toArray({ restore }), keys.slice(position));
  }
});

test('unique says that it cannot store a symbol', async (t) => {
  await t.throwsAsync(saveAfterFirst(oneByOne([Symbol('tag'), 1]).unique()), {
    message: /what unique holds: .* is Symbol\(tag\)/,
  });
});

test("pack restores its remainder's entries exactly", async (t) => {
  for (const document of [
    [1, 2, 3, -0, NaN],
    ['a', 'b', 'c', '\ud800', ''],
    [0n, 0n, 0n, -(2n ** 63n), 1n],
  ]) {
    const build = (first: unknown[]) =>
      oneByOne([first, document.slice(0, 4), []]).pack({ length: 6 });
    const iterator = build([...document, ...document.slice(0, 1), ...document]).iterator();
    await iterator.next();
    const [row] = await build([]).toArray({ restore: iterator.save() });
    t.deepEqual(row.values.toArray(), [...document, document[0]]);
  }
});

test('any cloneable state comes back as it was', async (t) => {
  const anything = fc.anything({
    withBigInt: true,
    withMap: true,
    withSet: true,
    withNullPrototype: true,
    withSparseArray: true,
    withTypedArray: true,
    stringUnit: fc.nat(0xffff).map((unit) => String.fromCharCode(unit)),
  });
  const property = fc.asyncProperty(anything, async (value) => {
    deepStrictEqual(await holders.scan(value), value);
  });
  await t.notThrowsAsync(fc.assert(property, { seed: 1, numRuns: 300 }));
});
