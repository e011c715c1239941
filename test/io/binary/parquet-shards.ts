import test from 'ava';
import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { Tensor } from '../../../src/index.ts';
import { parquetShards } from '../../../src/io/parquet/writing/shards.ts';
import { scalarSpec } from '../../../src/tensor/spec.ts';
import { seeded, shardOf } from './support.ts';

const fileOf = (bytes: Buffer): ArrayBuffer => Uint8Array.from(bytes).buffer;

/** hyparquet spells some nulls as undefined. */
async function rowsOf(bytes: Buffer): Promise<unknown> {
  const tidy = (value: unknown): unknown => {
    if (Array.isArray(value)) return Array.from(value, tidy);
    if (value?.constructor !== Object) return value ?? null;
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, tidy(part)]));
  };
  return tidy(await parquetReadObjects({ file: fileOf(bytes), compressors, utf8: false }));
}

function leafTypes(bytes: Buffer): string[] {
  const leaves = parquetMetadata(fileOf(bytes)).schema.filter(({ type }) => type !== undefined);
  return leaves.map((leaf) => leaf.converted_type ?? leaf.logical_type?.type ?? leaf.type!);
}

const VALUES: [written: unknown, type: string, read?: unknown][] = [
  [-0, 'DOUBLE'],
  [-(2n ** 63n), 'INT64'],
  [true, 'BOOLEAN'],
  ['é🌊', 'UTF8'],
  [Uint8Array.of(255, 0), 'BYTE_ARRAY'],
  [new Date(-5), 'TIMESTAMP_MILLIS'],
  [null, 'NULL'],
  [[[1], [], null, [null]], 'DOUBLE'],
  [[{ a: 'x' }, null], 'UTF8'],
  [Float32Array.of(1.5, NaN), 'FLOAT', [1.5, NaN]],
  [Uint32Array.of(2 ** 32 - 1), 'UINT_32', [2 ** 32 - 1]],
  [new Int16Array(), 'INT_16', []],
  [Tensor.from(-3, 'int8'), 'INT_8', -3],
  [Tensor.from([[1], [255]], 'uint8'), 'UINT_8', [[1], [255]]],
  [Tensor.from([true, false]), 'BOOLEAN', [true, false]],
  [Tensor.from(['a', 'b']), 'UTF8', ['a', 'b']],
  [[Int32Array.of(1), Int32Array.of(2, 3)], 'INT32', [[1], [2, 3]]],
];

test('Parquet shards: each kind of value has its type and comes back', async (t) => {
  for (const [value, type, read = value] of VALUES) {
    // With many rows there is a dictionary.
    for (const length of [1, 50]) {
      const bytes = await shardOf(parquetShards, [Array.from({ length }, () => ({ value }))]);
      t.deepEqual(leafTypes(bytes), [type]);
      t.deepEqual(
        await rowsOf(bytes),
        Array.from({ length }, () => ({ value: read })),
      );
    }
  }
});

test('Parquet shards: the spec gives types, also to fields with no values', async (t) => {
  const spec = {
    id: scalarSpec('int32'),
    big: scalarSpec('int64'),
    list: { dtype: 'float32', shape: [null] },
    absent: scalarSpec('string'),
  } as const;
  const bytes = await shardOf(parquetShards, [[{ id: 1, big: 2, list: [], extra: 3 }]], { spec });
  t.deepEqual(leafTypes(bytes), ['INT32', 'INT64', 'FLOAT', 'DOUBLE', 'UTF8']);
  t.deepEqual(await rowsOf(bytes), [{ id: 1, big: 2n, list: [], extra: 3, absent: null }]);
  await t.throwsAsync(shardOf(parquetShards, [[{ id: 1 }, { id: 1.5 }]], { spec }), {
    message: /element 1 .*"id" is 1.5, which does not fit int32/,
  });
});

test('Parquet shards: the rows do not depend on how they are grouped', async (t) => {
  const rows = [
    { a: null, list: [], struct: {} },
    { list: [null], struct: { x: 1 }, deep: null },
    { a: 'late', list: [{ p: [] }], struct: null },
    { list: [{ p: [true] }, { q: 2n }], struct: { y: ['z'] }, deep: [[{ r: 1 }]] },
  ];
  const expected = [
    { a: null, list: [], struct: { x: null, y: null }, deep: null },
    { a: null, list: [null], struct: { x: 1, y: null }, deep: null },
    { a: 'late', list: [{ p: [], q: null }], struct: null, deep: null },
    {
      a: null,
      list: [
        { p: [true], q: null },
        { p: null, q: 2n },
      ],
      struct: { x: null, y: ['z'] },
      deep: [[{ r: 1 }]],
    },
  ];
  for (const groups of [[rows], rows.map((row) => [row]), [rows.slice(0, 2), rows.slice(2)]]) {
    t.deepEqual(await rowsOf(await shardOf(parquetShards, groups)), expected);
  }
  const backwards = rows.map((row) => [row]).reverse();
  t.deepEqual(await rowsOf(await shardOf(parquetShards, backwards)), expected.toReversed());
});

test('Parquet shards: random rows come back under each codec', async (t) => {
  const next = seeded(5);
  const maybe = (value: unknown): unknown => (next(5) === 0 ? null : value);
  const rows = Array.from({ length: 300 }, () => ({
    zero: maybe([0, -0][next(2)]),
    kind: maybe(`kind ${next(9)}`),
    text: 'aé水'.slice(0, next(4)).repeat(next(20)) + next(1000),
    ids: maybe(Array.from({ length: next(5) }, () => maybe(BigInt(next(4))))),
  }));
  const codecs = [
    [undefined, 'SNAPPY'],
    ['gzip', 'GZIP'],
    ['zstd', 'ZSTD'],
    ['none', 'UNCOMPRESSED'],
  ] as const;
  for (const [compression, codec] of codecs) {
    const bytes = await shardOf(parquetShards, [rows.slice(0, 99), rows.slice(99)], {
      compression,
    });
    t.is(parquetMetadata(fileOf(bytes)).row_groups[1].columns[0].meta_data!.codec, codec);
    t.deepEqual(await rowsOf(bytes), rows);
  }
});

test('Parquet shards: every NaN gives the same bytes', async (t) => {
  const odd = new Float64Array(BigUint64Array.of(0xff_f8_00_00_00_00_00_01n).buffer);
  t.deepEqual(
    await shardOf(parquetShards, [[{ a: odd }]]),
    await shardOf(parquetShards, [[{ a: [NaN] }]]),
  );
});

test('Parquet shards: what it cannot hold is refused, by element and field', async (t) => {
  const first = { a: 1, list: [1, 2] };
  const refused: [element: unknown, problem: string][] = [
    [{ a: 'one' }, '"a" is of type string, but was of type float64'],
    [{ a: [1] }, '"a" is of type list'],
    [{ list: Float32Array.of(1) }, '"list[]" is of type float32'],
    [{ b: { c: [1n, 2n ** 63n] } }, '"b.c[]" is 9223372036854775808n'],
    [{ b: '\ud800' }, '"b" has a lone surrogate'],
    [{ '\ud800': 1 }, 'lone surrogate'],
    [{ b: new Map() }, '"b" is Map'],
    [{ b: new Date(NaN) }, '"b" is an invalid date'],
    [{ b: {} }, '"b" is a record with no fields'],
    [[1], 'must be a record'],
  ];
  for (const [element, problem] of refused) {
    for (const groups of [[[first, element]], [[first], [element]]]) {
      await t.throwsAsync(shardOf(parquetShards, groups), {
        code: 'ERR_INVALID_ARGUMENT',
        message: (message) => message.includes('element 1 ') && message.includes(problem),
      });
    }
  }
});

test('Parquet shards: nesting and the number of fields are limited', async (t) => {
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  const wide = Object.fromEntries(Array.from({ length: 20_001 }, (_, i) => [`f${i}`, i]));
  await t.throwsAsync(shardOf(parquetShards, [[cycle]]), { code: 'ERR_LIMIT' });
  await t.throwsAsync(shardOf(parquetShards, [[wide]]), { code: 'ERR_LIMIT' });
});
