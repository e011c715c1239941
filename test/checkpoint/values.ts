import { deepStrictEqual } from 'node:assert';
import { EventEmitter, once } from 'node:events';
import test from 'ava';
import fc from 'fast-check';
import { Dataset, Tensor } from '../../src/index.ts';

type Build<T> = (source: Dataset<unknown>) => Dataset<T>;

/**
 * Saves after the first output. The source stalls after `elements` until then, so the checkpoint
 * holds the state itself and no span to replay.
 */
async function saveAfter<T>(elements: readonly unknown[], build: Build<T>) {
  const gate = new EventEmitter();
  const opened = once(gate, 'open');
  const source = Dataset.fromGenerator(async function* () {
    yield* elements;
    await opened;
  });
  const iterator = build(source).iterator();
  await iterator.next();
  const closing = iterator.return();
  gate.emit('open');
  await closing;
  return iterator.save();
}

/** The first output after a restore. `resumed` lacks the saved elements, so only the checkpoint has them. */
async function resume<T>(build: Build<T>, saved: unknown[], rest: unknown[]) {
  const restore = await saveAfter(saved, build);
  const resumed = Dataset.fromGenerator(() => [...saved.map(() => 0), ...rest]);
  return (await build(resumed).toArray({ restore }))[0];
}

const holders = {
  scan: (value: unknown) =>
    resume((source) => source.scan<unknown, unknown>(0, (last, x) => [x, last]), [value], [0]),
  async groupByWindow(value: unknown) {
    const build = (source: Dataset<unknown>) =>
      source.groupByWindow((_, { index }) => index % 3 === 0, 2, { collate: false });
    return (await resume(build, [value, 1, 2], [3]))[0];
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
  const seen = ['\ud800', NaN, undefined, 1n, 2n ** 70n, { a: 1 }];
  // A batch consumes all that has been seen as one output.
  const build = (source: Dataset<unknown>) =>
    source.unique().batch(seen.length, { collate: false });
  const fresh = ['\udc00', '\ufffd', null, 1];
  t.deepEqual(await resume(build, seen, [...seen, ...fresh]), fresh);
});

test('unique says that it cannot store a symbol', async (t) => {
  await t.throwsAsync(
    saveAfter([Symbol('tag')], (source) => source.unique()),
    {
      message: /what unique holds: .* is Symbol\(tag\)/,
    },
  );
});

test("pack restores its remainder's entries exactly", async (t) => {
  for (const rest of [
    [-0, NaN],
    ['\ud800', ''],
    [-(2n ** 63n), 1n],
  ]) {
    const document = [rest[1], ...rest, ...rest];
    const row = await resume((source) => source.pack({ length: 3 }), [document], [[rest[0]]]);
    t.deepEqual(row.values.toArray(), [...rest, rest[0]]);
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
