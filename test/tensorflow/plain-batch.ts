import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { asIfSent } from '../../src/engine/codec/unpack.ts';
import { readTFRecords, Tensor } from '../../src/index.ts';
import { frame } from '../../src/io/tfrecord/frame.ts';
import { checkFeatures, type Features } from '../../src/kernels/example/features.ts';
import { PlainBatches } from '../../src/kernels/example/plain-batch.ts';
import { EXAMPLES, ExampleCounts } from '../../src/stats/examples.ts';
import { columnOf } from '../../src/tensor/table/builder.ts';
import { encodeExample, parseExample } from '../../src/tensorflow/index.ts';
import { createFile } from '../io/helpers.ts';

const FEATURES: Features = {
  x: { dtype: 'float32' },
  pair: { dtype: 'float32', shape: [2], default: 0.5 },
  'a/long/name/for/integers': { dtype: 'int64' },
  id: { dtype: 'int64', shape: [], default: -1 },
  blobs: { dtype: 'bytes' },
  é: { dtype: 'string', shape: [], default: 'none' },
};

const int64 = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n });
const example = fc
  .record(
    {
      x: fc.float32Array({ maxLength: 80, size: 'max' }),
      pair: fc.float32Array({ minLength: 2, maxLength: 2 }),
      'a/long/name/for/integers': fc.array(int64).map((values) => BigInt64Array.from(values)),
      id: int64,
      blobs: fc.array(fc.uint8Array()).map((values) => new Tensor('bytes', values)),
      é: fc.string({ unit: 'binary' }),
      unwanted: fc.nat(1000),
    },
    { requiredKeys: ['unwanted'] },
  )
  .map((record) => encodeExample(record));
const examples = fc.array(example, { minLength: 1, maxLength: 6 });
const runs = { seed: 1, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };
const plain = new PlainBatches(checkFeatures(FEATURES));
const parse = parseExample(FEATURES);

/** Says whether the shortcut took the batch. If so, it has given what the kernel does. */
function compare(records: Buffer[]): boolean {
  const [quick, usual] = [new ExampleCounts(), new ExampleCounts()];
  const result = plain.parse({ column: columnOf(records), start: 0, end: records.length }, quick);
  if (result === undefined) return false;
  assert.deepEqual(
    asIfSent(result, 'it'),
    asIfSent(parse(records, { [EXAMPLES]: usual } as never), 'it'),
  );
  assert.deepEqual(quick.features.toHistogram(), usual.features.toHistogram());
  assert.deepEqual(quick.values.toHistogram(), usual.values.toHistogram());
  return true;
}

test('the shortcut for batches takes usual Examples, and gives what the kernel does', (t) => {
  t.notThrows(() => fc.assert(fc.property(examples, compare), runs));
});

test('the shortcut for batches takes no damaged Example that the kernel reads otherwise', (t) => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 0x0a, 0x12, 0x1a, 0x80));
  let taken = 0;
  const property = fc.property(examples, fc.nat(), byte, ([first, ...rest], place, value) => {
    const damaged = Buffer.from(first);
    damaged[place % damaged.length] = value;
    if (compare([damaged, ...rest])) taken++;
  });
  fc.assert(property, { ...runs, numRuns: 3 * runs.numRuns });
  t.true(taken > 0 && taken < 3 * runs.numRuns);
});

test('shuffled batches are parsed alike in the pool, where one bad record fails only its own', async (t) => {
  const records = Array.from({ length: 4000 }, (_, id) =>
    id === 1234
      ? Buffer.from('junk')
      : encodeExample({ id: BigInt(id), x: new Float32Array(id % 50).fill(id), blobs: `b${id}` }),
  );
  const errors: string[] = [];
  const batches = readTFRecords(createFile(t, 'a.tfrecord', frame(records)))
    .shuffle(500, { seed: 1 })
    .batch(100)
    .map(parse)
    .ignoreErrors({ onError: ({ message }) => errors.push(message) });
  const pooled = await batches.toArray({ threads: 2, epoch: 0 });
  assert.deepEqual(pooled, await batches.toArray({ threads: 0, epoch: 0 }));
  t.is(pooled.length, 39);
  t.deepEqual(errors, [errors[1], errors[0]]);
  t.regex(errors[0], /record \d+ of the batch: it is damaged/);
});
