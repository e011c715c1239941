import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import test from 'ava';
import { CHECKPOINT, PIPELINE, seal, unseal } from '../../src/checkpoint/envelope.ts';
import { CheckpointStore, Dataset } from '../../src/index.ts';
import { decodeGraph, encodeGraph } from '../../src/serialization/format.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { createTree } from '../io/helpers.ts';
import { HERE, snapshot } from '../io/writing/helpers.ts';
import { copyOf } from './fixtures.ts';
import { folders } from './folders.ts';

const LATER = 9;
const REFUSAL = { code: 'ERR_UNSUPPORTED', message: /version 9\b.*Upgrade/ };

const resealed = (bytes: Uint8Array, kind = CHECKPOINT): Uint8Array =>
  seal(unseal(bytes, kind).payload, LATER, kind);

function editManifest(folder: string, changes: (manifest: Record<string, string>) => object): void {
  const path = join(folder, 'manifest.json');
  const manifest = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify({ ...manifest, ...changes(manifest) }));
}

function raiseFirstBlock(folder: string): void {
  const path = join(folder, 'part-00000.msgpack');
  const shard = readFileSync(path).fill(LATER, 5, 6);
  shard.writeUInt32LE(crc32(shard.subarray(0, 14)), 14);
  writeFileSync(path, shard);
}

test('a newer checkpoint is refused, and a store does not pass over it as damaged', async (t) => {
  const [dataset, store] = [Dataset.range(3), new CheckpointStore(createTree(t))];
  await using iterator = dataset.iterator();
  await store.save(iterator.save());
  await store.save(resealed(iterator.save()));
  await t.throwsAsync(async () => dataset.toArray({ restore: await store.latest() }), REFUSAL);
});

test('a newer pipeline is refused', (t) => {
  t.throws(() => Dataset.deserialize(resealed(Dataset.range(3).serialize(), PIPELINE)), REFUSAL);
});

test('a pipeline with a newer imported function is refused', async (t) => {
  const imported = fromGraphDef(readFileSync('test/fixtures/graphs/range_square.pb'));
  const { nodes, kernels } = decodeGraph(imported.serialize());
  const raised = kernels.map((each) => ({
    ...each,
    args: { ...Object(each.args), version: LATER },
  }));
  const bytes = encodeGraph({ nodes, kernels: raised });
  await t.throwsAsync(async () => Dataset.deserialize(bytes).toArray(HERE), REFUSAL);
});

const UNFINISHED = 'jsonl-gzip-unfinished';

for (const [part, name, changes] of [
  ['manifest', 'jsonl', () => ({ version: LATER })],
  ['manifest, unfinished', UNFINISHED, () => ({ version: LATER })],
  ['log', UNFINISHED, () => ({ logs: { version: LATER } })],
  [
    'checkpoint',
    UNFINISHED,
    ({ checkpoint }: Record<string, string>) => ({
      checkpoint: Buffer.from(resealed(Buffer.from(checkpoint, 'base64'))).toString('base64'),
    }),
  ],
] as const) {
  test(`write refuses a folder with a newer ${part}, and changes nothing`, async (t) => {
    const folder = copyOf(t, name);
    editManifest(folder, changes);
    const before = snapshot(folder);
    await t.throwsAsync(folders[name].open(folder), REFUSAL);
    t.deepEqual(snapshot(folder), before);
  });
}

test('load refuses a newer manifest, and a newer block', async (t) => {
  const [first, second] = [copyOf(t, 'msgpack'), copyOf(t, 'msgpack')];
  editManifest(first, () => ({ version: LATER }));
  raiseFirstBlock(second);
  for (const folder of [first, second]) {
    await t.throwsAsync(Dataset.load(folder).toArray(HERE), REFUSAL);
  }
});

for (const changes of [{ format: 'later' }, { compression: 'later' }]) {
  test(`load refuses a ${Object.keys(changes)[0]} that it does not know`, async (t) => {
    const folder = copyOf(t, 'jsonl');
    editManifest(folder, () => changes);
    await t.throwsAsync(Dataset.load(folder).ignoreErrors().toArray(HERE), {
      code: 'ERR_UNSUPPORTED',
      message: /later.*Upgrade/,
    });
  });
}

const CACHE = 'cache-with-failures';

test('a cache leaves a newer entry alone, and fills another', async (t) => {
  const folder = copyOf(t, CACHE);
  const entry = join(folder, readdirSync(folder)[0]);
  editManifest(entry, () => ({ version: LATER }));
  const before = snapshot(entry);
  await folders[CACHE].open(folder);
  t.deepEqual(snapshot(entry), before);
  t.is(readdirSync(folder).length, 2);
});

test('a cache refuses a newer block, and does not call it damaged', async (t) => {
  const folder = copyOf(t, CACHE);
  raiseFirstBlock(join(folder, readdirSync(folder)[0]));
  await t.throwsAsync(folders[CACHE].open(folder), REFUSAL);
});
