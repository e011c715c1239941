import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import test from 'ava';
import { readNpy, Tensor } from '../../../src/index.ts';
import { npyFormat } from '../../../src/io/npy/format.ts';
import { asAnswer, fixturesOf } from '../../support/answers.ts';
import { createFile, readThrough } from '../helpers.ts';
import { readBytes, seeded, withBitFlipped, withCodes } from './support.ts';

const NO_DATA: ArrayBufferView = new Uint8Array();

/** The header is not padded, so the data is seldom aligned. */
function npy(descr: string, shape: string, data = NO_DATA, order = 'False'): Buffer {
  const header = Buffer.from(
    `{'descr': ${descr}, 'fortran_order': ${order}, 'shape': ${shape}, }\n`,
  );
  const lead = Buffer.from('\x93NUMPY\x03\0....', 'latin1');
  lead.writeUInt32LE(header.length, 8);
  return Buffer.concat([lead, header, Buffer.from(data.buffer, data.byteOffset, data.byteLength)]);
}

const hex = (text: string): Buffer => Buffer.from(text.replaceAll(' ', ''), 'hex');

function flatten(row: unknown): unknown {
  if (row instanceof Tensor) return [row.toArray() as unknown].flat(8);
  return typeof row === 'object' ? [Object.values(row!)] : row;
}

for (const { name, path, answer } of fixturesOf('npy')) {
  test(`npy: ${name} gives its answer however it is cut`, async (t) => {
    for (const span of [3, 1000]) {
      const rows = await readThrough(npyFormat, path, {}, { span, isSplit: true });
      t.is(rows.length, answer.shape[0] ?? 1);
      t.deepEqual(asAnswer(rows.flatMap(flatten)), answer.values);
      if (rows[0] instanceof Tensor) t.deepEqual(rows[0].shape, answer.shape.slice(1));
    }
  });
}

const CASES: [name: string, file: Buffer, rows: unknown[]][] = [
  [
    'bytes lose their padding',
    npy("'|S3'", '(2,)', hex('ff0061 620000')),
    [hex('ff0061'), hex('62')],
  ],
  ['times are bigints', npy("'<M8[ns]'", '(1,)', BigInt64Array.of(-5n)), [-5n]],
  [
    'the ends of float16',
    npy("'>f2'", '(5,)', hex('0001 8000 7bff fc00 7e00')),
    [2 ** -24, -0, 65_504, -Infinity, NaN],
  ],
  [
    'a matrix of big-endian strings',
    npy("'>U1'", '(1, 2)', hex('00000100 0001f30a')),
    [Tensor.from(['Ā', '🌊'])],
  ],
  [
    'a string that is not Unicode fails alone',
    npy("'<U1'", '(3,)', Uint32Array.of(97, 0x11_00_00, 98)),
    ['a', 'ERR_DATA_LOSS', 'b'],
  ],
  [
    'structs with padding, titles, sub-arrays and nesting',
    npy(
      String.raw`[(('title', 'é\'\x41'), '|u1'), ('', '|V1'), ('__proto__', [('x', '>i2', (2,))])]`,
      '(1L,)',
      hex('07 ee 0001 fffe'),
    ),
    [{ "é'A": 7, ['__proto__']: { x: Tensor.from([1, -2], 'int16') } }],
  ],
  [
    'a matrix of structs is records of tensors',
    npy("[('a', '|i1'), ('b', '|b1')]", '(1, 2)', hex('0101 0200')),
    [{ a: Tensor.from([1, 2], 'int8'), b: Tensor.from([true, false]) }],
  ],
  ['empty rows', npy("'<f8'", '(2, 0)'), [Tensor.from([]), Tensor.from([])]],
  ['too many empty rows', npy("'<f8'", '(1000000000000, 0)'), ['ERR_LIMIT']],
  ['a huge row', npy("'<f8'", '(1, 1000000000000)'), ['ERR_LIMIT']],
  ['a huge count of rows', npy("'|u1'", '(1000000000000,)', hex('09')), [9, 'ERR_DATA_LOSS']],
  [
    'a huge count in Fortran order',
    npy("'|u1'", '(1000000000000, 2)', hex('09'), 'True'),
    ['ERR_DATA_LOSS'],
  ],
  ['data after the array', npy("'|u1'", '(1,)', hex('0102')), [1, 'ERR_DATA_LOSS']],
  ['a deep header', npy('['.repeat(1000), '()'), ['ERR_LIMIT']],
  ['a huge header', Buffer.from('\x93NUMPY\x02\0\xff\xff\xff\xff', 'latin1'), ['ERR_LIMIT']],
  ['code in the header', npy("'|u1'", '(1 + 1,)', hex('0102')), ['ERR_DATA_LOSS']],
  ['pickled objects', npy("'|O'", '(1,)'), ['ERR_UNSUPPORTED']],
  ['complex numbers', npy("'<c8'", '(1,)'), ['ERR_UNSUPPORTED']],
  ['an .npz', Buffer.from('PK\x03\x04 and so on'), ['ERR_UNSUPPORTED']],
];

for (const [name, file, rows] of CASES) {
  test(`npy: ${name}`, async (t) => t.deepEqual(await readBytes(npyFormat, file), rows));
}

test('npy: every cut gives the whole rows and then a failure', async (t) => {
  const data = Int16Array.of(1, 2, 3, 4, 5, 6);
  for (const [order, rowBytes] of [
    ['False', 4],
    ['True', 2],
  ] as const) {
    const file = npy("'<i2'", '(3, 2)', data, order);
    const rows = await readBytes(npyFormat, file);
    for (let lost = 1; lost <= file.length; lost++) {
      const whole = rows.slice(0, Math.max(0, 3 - Math.ceil(lost / rowBytes)));
      t.deepEqual(await readBytes(npyFormat, file.subarray(0, -lost)), [...whole, 'ERR_DATA_LOSS']);
    }
  }
});

test('npy: a flipped bit gives rows or a known failure', async (t) => {
  const next = seeded(2);
  for (const { path } of fixturesOf('npy')) {
    const file = readFileSync(path);
    for (let round = 0; round < 15; round++) {
      await t.notThrowsAsync(readBytes(npyFormat, withBitFlipped(file, next(8 * 80))));
    }
  }
});

test('npy: a compressed file is read in either order, and its checksum is verified', async (t) => {
  for (const [order, second] of [
    ['False', [3, 4]],
    ['True', [2, 4]],
  ] as const) {
    const file = gzipSync(npy("'|u1'", '(2, 2)', hex('01020304'), order));
    const read = (bytes: Buffer) => readThrough(npyFormat, createFile(t, 'a.npy.gz', bytes));
    t.deepEqual((await read(file)).slice(1), [Tensor.from(second, 'uint8')]);
    t.is(
      withCodes(await read(withBitFlipped(file, 8 * (file.length - 6)))).at(-1),
      'ERR_DATA_LOSS',
    );
  }
});

test('npy: threads share the blocks of a large array in Fortran order', async (t) => {
  const [rows, width] = [70_000, 64];
  const data = new Int32Array(rows * width);
  for (let i = 0; i < data.length; i++) data[i] = i;
  const path = createFile(t, 'a.npy', npy("'<i4'", `(${rows}, ${width})`, data, 'True'));
  const batches = await readNpy<Tensor<'int32'>>(path).batch(rows).toArray({ threads: 2 });
  t.deepEqual(
    batches.map(({ shape }) => shape),
    [[rows, width]],
  );
  t.true(batches[0].data.every((value, i) => value === (i % width) * rows + Math.floor(i / width)));
});
