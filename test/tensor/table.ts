import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { Arena } from '../../src/engine/codec/arena.ts';
import { Packer } from '../../src/engine/codec/packer.ts';
import { unpackPacked } from '../../src/engine/codec/unpack.ts';
import { expand, join, weave } from '../../src/graph/packed.ts';
import { Tensor } from '../../src/index.ts';
import { collate } from '../../src/tensor/collate.ts';
import type { Collation } from '../../src/tensor/collation.ts';
import { columnOf } from '../../src/tensor/table/builder.ts';
import { utf8Column, valueAt } from '../../src/tensor/table/column.ts';
import { RowList } from '../../src/tensor/table/row-list.ts';
import { Row, valueOf } from '../../src/tensor/table/row.ts';
import { tableOf } from '../../src/tensor/table/table.ts';

const short = { maxLength: 3 };
const LEAVES: fc.Arbitrary<unknown>[] = [
  fc.double(),
  fc.nat(9),
  fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n }),
  fc.bigInt({ min: -9n, max: 9n }),
  fc.boolean(),
  fc.string({ unit: 'binary', maxLength: 20 }),
  fc.uint8Array(short).map((bytes) => Buffer.from(bytes)),
  fc.int16Array(short),
  fc.float32Array({ minLength: 2, maxLength: 2 }),
  fc.int32Array(short).map((data) => new Tensor('int32', data)),
  fc.array(fc.nat(300), short),
  fc.array(fc.string(), short),
  fc.constant(null),
];
const FORMS = [
  ...LEAVES,
  ...LEAVES.map((a) => fc.tuple(a, fc.nat(9)).map(([x, b]) => ({ a: x, inner: { b } }))),
];

/** Mostly values of one form, in a few tables, and some of their rows in any order. */
const rows = fc
  .tuple(fc.constantFrom(...FORMS), fc.constantFrom(...FORMS))
  .chain(([usual, rare]) => {
    const value = fc.oneof({ arbitrary: usual, weight: 30 }, { arbitrary: rare, weight: 1 });
    return fc.array(fc.array(value, { minLength: 1 }), { minLength: 1, maxLength: 3 });
  })
  .chain((lists) => {
    const all = lists.flatMap((values) => {
      const table = tableOf(columnOf(values));
      return values.map((value, index) => ({ value, row: new Row(table, index) }));
    });
    return fc.oneof(fc.constant(all), fc.shuffledSubarray(all, { minLength: 1 }));
  });

const COLLATIONS: Collation[] = [
  {},
  { dtypes: 'uint8' },
  { dtypes: 'float32' },
  { dtypes: { a: 'int64' } },
  { dtypes: { b: 'string' } },
  { padding: {} },
  { padding: { padValue: -1, padTo: 2 }, dtypes: 'int32' },
];

function outcome(run: () => unknown) {
  try {
    return run();
  } catch (error) {
    return String(error);
  }
}

function sent(values: unknown[], tabulates: boolean) {
  const packer = new Packer(new Arena({ isShared: false }), { tabulates });
  for (const value of values) packer.add(value, 'it');
  return expand(unpackPacked(structuredClone(packer.finish()))).map(valueOf);
}

test('rows stand for their values: read, sent and stacked', (t) => {
  const property = fc.property(rows, (pairs) => {
    const values = pairs.map(({ value }) => value);
    const given = pairs.map(({ row }) => row);
    assert.deepEqual(given.map(valueOf), values);
    assert.deepEqual(sent(given, false), values);
    assert.deepEqual(sent(values, true), values);
    for (const collation of COLLATIONS) {
      assert.deepEqual(
        outcome(() => collate(given, collation)),
        outcome(() => collate(values, collation)),
      );
      assert.deepEqual(
        outcome(() => collate(RowList.from(given), collation)),
        outcome(() => collate(values, collation)),
      );
    }
  });
  t.notThrows(() =>
    fc.assert(property, { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 250) }),
  );
});

test('a list of rows is cut and joined as an array is', (t) => {
  const property = fc.property(rows, fc.nat(40), fc.nat(40), (pairs, from, to) => {
    const given = pairs.map(({ row }) => row);
    const list = RowList.from(given);
    assert.deepEqual(list.slice(from, to).toRows(), given.slice(from, to));
    assert.deepEqual(expand(join([list.slice(0, from), list.slice(from)])), given);
    assert.deepEqual(
      expand(join([list.slice(0, from), [7], list.slice(from)])),
      given.toSpliced(from, 0, 7 as never),
    );
  });
  t.notThrows(() => fc.assert(property, { seed: 1 }));
});

test('lists of rows are woven as arrays are', (t) => {
  const lists = [10, 20].map((first) =>
    RowList.of(tableOf(columnOf([0, 1, 2, 3, 4].map((i) => first + i))), 1, 4),
  );
  for (const parts of [lists, [lists[0], lists[1].toRows()]]) {
    t.deepEqual(expand(weave(parts, 1)).map(valueOf), [11, 21, 12, 22, 13, 23, 14, 24]);
    t.deepEqual(expand(weave(parts, 2)).map(valueOf), [11, 12, 21, 22, 13, 14, 23, 24]);
  }
});

test('a column of UTF-8 finds its strings among characters of every width', (t) => {
  const strings = ['a', '', 'é水', '🌊b', 'z'];
  const offsets = strings.map((_, i) => Buffer.byteLength(strings.slice(0, i + 1).join('')));
  const column = utf8Column(Buffer.from(`${strings.join('')} rest`), Int32Array.of(0, ...offsets));
  t.deepEqual(
    strings.map((_, row) => valueAt(column, row)),
    strings,
  );
});
