import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import test from 'ava';
import { seal } from '../../src/checkpoint/envelope.ts';
import { CheckpointStore } from '../../src/checkpoint/store.ts';
import type { MillraceError } from '../../src/errors.ts';
import { createTree } from '../io/helpers.ts';

const checkpoint = (text: string): Uint8Array => seal(Buffer.from(text), 1);

function filesOf({ directory }: CheckpointStore): string[] {
  return readdirSync(directory)
    .toSorted()
    .map((name) => join(directory, name));
}

test('a new or empty folder has no checkpoint, and looking creates nothing', async (t) => {
  const folder = createTree(t);
  t.is(await new CheckpointStore(join(folder, 'new')).latest(), undefined);
  t.is(await new CheckpointStore(folder).latest(), undefined);
  t.deepEqual(readdirSync(folder), []);
});

test('another store finds what was saved, and the file is the checkpoint itself', async (t) => {
  const folder = join(createTree(t), 'runs', 'one');
  await new CheckpointStore(folder).save(checkpoint('a'));
  const store = new CheckpointStore(pathToFileURL(folder));
  t.deepEqual(await store.latest(), checkpoint('a'));
  t.deepEqual<Uint8Array, Uint8Array>(readFileSync(filesOf(store)[0]), checkpoint('a'));
});

test('any other bytes come back as they were', async (t) => {
  const store = new CheckpointStore(createTree(t));
  for (const bytes of [Buffer.of(), Buffer.from('weights'), seal(Buffer.of(1), 2 ** 32 - 1)]) {
    await store.save(bytes);
    t.deepEqual(await store.latest(), bytes);
  }
});

test('overlapping saves keep their order and their bytes, and the last three stay', async (t) => {
  const store = new CheckpointStore(createTree(t));
  const reused = Buffer.alloc(1);
  const saves = Array.from({ length: 11 }, (_, index) => store.save(reused.fill(index + 1)));
  t.deepEqual(await store.latest(), Buffer.of(11));
  await Promise.all(saves);
  t.deepEqual(await store.get(9), Buffer.of(9));
  await t.throwsAsync(store.get(8), { code: 'ERR_NOT_FOUND', message: /step 8 .*11, 10, 9/ });
  t.is(filesOf(store).length, 3);
});

test('the latest is the last saved, even with a lower step', async (t) => {
  const store = new CheckpointStore(createTree(t), { keep: 2 });
  for (const step of [100, 200, 0]) await store.save(checkpoint(`${step}`), { step });
  t.deepEqual(await store.latest(), checkpoint('0'));
  t.deepEqual(await store.get(200), checkpoint('200'));
});

test('saving a step again replaces it', async (t) => {
  const store = new CheckpointStore(createTree(t), { keep: Infinity });
  await store.save(checkpoint('old'), { step: 5 });
  await store.save(checkpoint('new'), { step: 5 });
  t.deepEqual(await store.get(5), checkpoint('new'));
  t.is(filesOf(store).length, 1);
});

test('falls back past a damaged file and reports it', async (t) => {
  const reported: MillraceError[] = [];
  const store = new CheckpointStore(createTree(t), { onDamaged: (error) => reported.push(error) });
  await store.save(checkpoint('a'));
  await store.save(checkpoint('b'));
  const path = filesOf(store)[1];
  truncateSync(path, 22);
  t.deepEqual(await store.latest(), checkpoint('a'));
  t.is(reported.length, 1);
  t.like(reported[0], { code: 'ERR_CHECKPOINT_CORRUPT', source: { path } });
  await t.throwsAsync(store.get(2), { code: 'ERR_CHECKPOINT_CORRUPT', message: /cut short/ });
});

test('does not start afresh when every checkpoint is damaged', async (t) => {
  const store = new CheckpointStore(createTree(t));
  await store.save(checkpoint('a'));
  await store.save(Buffer.from('b'));
  for (const path of filesOf(store)) truncateSync(path, 0);
  await t.throwsAsync(store.latest(), {
    code: 'ERR_CHECKPOINT_CORRUPT',
    message: /Every checkpoint in .* is damaged/,
  });
});

test("clears up after a killed save, and leaves others' files alone", async (t) => {
  const foreign = ['checkpoint-00000001-step-1.millrace.backup', 'model.tmp', 'notes'];
  const leftover = `checkpoint-00000001-step-1.millrace.${randomUUID()}.tmp`;
  const folder = createTree(t, [...foreign, leftover]);
  const store = new CheckpointStore(folder, { keep: 1 });
  t.is(await store.latest(), undefined);
  await store.save(checkpoint('a'));
  await store.save(checkpoint('b'));
  t.deepEqual(
    readdirSync(folder).toSorted(),
    [...foreign, 'checkpoint-00000002-step-2.millrace'].toSorted(),
  );
});

test('a failed save does not stop later ones', async (t) => {
  const path = join(createTree(t), 'blocked');
  writeFileSync(path, '');
  const store = new CheckpointStore(path);
  await t.throwsAsync(store.save(checkpoint('a')));
  await t.throwsAsync(store.latest(), { code: 'ENOTDIR' });
  rmSync(path);
  await store.save(checkpoint('b'));
  t.deepEqual(await store.latest(), checkpoint('b'));
});

test('refuses bad arguments', async (t) => {
  const refusal = { code: 'ERR_INVALID_ARGUMENT' };
  const folder = createTree(t);
  t.throws(() => new CheckpointStore(''), refusal);
  t.throws(() => new CheckpointStore(folder, { keep: 0 }), refusal);
  t.throws(() => new CheckpointStore(folder, { onDamaged: 'log' as never }), refusal);
  const store = new CheckpointStore(folder);
  await t.throwsAsync(store.save('text' as never), refusal);
  await t.throwsAsync(store.save(checkpoint('a'), { step: 1.5 }), refusal);
  await t.throwsAsync(store.get(-1), refusal);
});
