import test from 'ava';
import fc from 'fast-check';
import lz4 from 'lz4js';
import { loadCodec } from '../../../src/io/columnar/codecs.ts';
import { decodeFixed, type Encoded } from '../../../src/io/parquet/encodings.ts';

test('LZ4 gives back what lz4js has compressed', async (t) => {
  const expand = await loadCodec('lz4Frame');
  const runs = fc.array(fc.tuple(fc.uint8Array({ maxLength: 600, size: 'max' }), fc.nat(40)));
  fc.assert(
    fc.property(runs, (parts) => {
      const bytes = Buffer.concat(parts.flatMap(([part, times]) => new Array(times).fill(part)));
      t.true(expand(Buffer.from(lz4.compress(bytes)), bytes.length).equals(bytes));
    }),
    { numRuns: 30 },
  );
});

for (const [codec, damage, hex] of [
  ['lz4Block', 'literals past its end', 'a04142'],
  ['lz4Block', 'a length past its end', 'f0ff'],
  ['lz4Block', 'a match from before its start', '2441420900'],
  ['lz4Block', 'a match from no distance', '2441420000'],
  ['lz4Block', 'half a distance', '24414201'],
  ['lz4Block', 'too long a match', '2541420100'],
  ['snappy', 'too few bytes', '0a044142'],
  ['snappy', 'literals past its end', '0a244142'],
  ['snappy', 'a match from before its start', '0a0441421109'],
] as const) {
  test(`${codec} with ${damage} is refused`, async (t) => {
    const expand = await loadCodec(codec);
    t.throws(() => expand(Buffer.from(hex, 'hex'), 10));
  });
}

test('deltas in groups of 8 are read with 32 bits, and refused with 64', (t) => {
  // Two groups of one bit each: eight steps of 1, then eight of 0.
  const bytes = Buffer.from('10021100000101ff00000000', 'hex');
  const page = { encoding: 'DELTA_BINARY_PACKED', bytes, count: 17 } as Encoded;
  t.is(decodeFixed(page, 4).readInt32LE(16 * 4), 8);
  t.throws(() => decodeFixed(page, 8), { message: /odd groups/ });
});
