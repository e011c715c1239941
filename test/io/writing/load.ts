import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { Dataset } from '../../../src/index.ts';
import { shardName } from '../../../src/io/writing/manifest.ts';
import { readSaving } from '../../support/resume.ts';
import { createTree } from '../helpers.ts';
import { HERE, interrupt, rejectsIn, written } from './helpers.ts';
import { job } from './jobs.ts';
import { samples } from './samples.ts';

// These folders stand for those that users have. They are never written anew.
const stored = (name: string): string =>
  fileURLToPath(new URL(`../../../../test/fixtures/written/${name}`, import.meta.url));

test('load: reads a finished folder of format version 1, whose job stays finished', async (t) => {
  t.deepEqual(await Dataset.load(stored('finished')).toArray(HERE), samples());
  const result = await Dataset.fromGenerator(samples).write(stored('finished'), { shardSize: 2 });
  t.deepEqual(result, { elements: 6, shards: 3 });
});

test('write: resumes an interrupted folder of format version 1', async (t) => {
  const folder = createTree(t);
  cpSync(stored('interrupted'), folder, { recursive: true });
  const result = await job(30).write(folder, { ...HERE, format: 'jsonl', shardSize: 10 });
  t.deepEqual(result, { elements: 26, shards: 3 });
  t.deepEqual(
    await Dataset.load(folder).toArray(HERE),
    await job(30).toArray({ ...HERE, seed: 1 }),
  );
  t.deepEqual(
    rejectsIn(folder)
      .map(({ cause }) => cause?.message ?? '')
      .toSorted(),
    ['No 13.', 'No 20.', 'No 27.', 'No 6.'],
  );
});

test('load: interleaves shards, and resumes at every element', async (t) => {
  const folder = await written(t, Dataset.range(7), { shardSize: 3 });
  const dataset = Dataset.load<number>(folder, { cycleLength: 2, blockLength: 2 });
  const { elements, checkpoints } = await readSaving(dataset, HERE);
  t.deepEqual(elements, [0, 1, 3, 4, 2, 5, 6]);
  for (const [position, restore] of checkpoints.entries()) {
    t.deepEqual(await dataset.toArray({ ...HERE, restore }), elements.slice(position));
  }
});

test('load: follows the manifest where names do not sort', async (t) => {
  const folder = await written(t, Dataset.range(2), { shardSize: 1 });
  const manifest = join(folder, 'manifest.json');
  for (const index of [0, 1]) {
    const [from, to] = [index, index + 99_999].map((number) => shardName(number, '.msgpack'));
    renameSync(join(folder, from), join(folder, to));
    writeFileSync(manifest, readFileSync(manifest, 'utf8').replace(from, to));
  }
  t.deepEqual(await Dataset.load('.', { cwd: folder }).toArray(HERE), [0, 1]);
});

test('load: an empty dataset loads as empty', async (t) => {
  t.deepEqual(await Dataset.load(await written(t, Dataset.range(0))).toArray(HERE), []);
});

test('load: refuses a folder that is not whole, even under ignoreErrors', async (t) => {
  const folder = join(createTree(t), 'out');
  const dataset = Dataset.load(folder).ignoreErrors();
  const fails = (code: string, message: RegExp) =>
    t.throwsAsync(dataset.toArray(HERE), { code, message });
  await fails('ERR_NOT_FOUND', /^load #2 \(files\): .*no such folder/);
  mkdirSync(folder);
  await fails('ERR_NOT_FOUND', /lacks the manifest/);
  await interrupt(Dataset.range(4), folder, 1, { shardSize: 2 });
  await fails('ERR_DATA_LOSS', /unfinished: it has 2 elements/);
  await Dataset.range(4).write(folder, { ...HERE, shardSize: 2 });
  appendFileSync(join(folder, 'part-00001.msgpack'), 'x');
  await fails('ERR_DATA_LOSS', /part-00001.msgpack has \d+ bytes/);
  rmSync(join(folder, 'part-00001.msgpack'));
  await fails('ERR_DATA_LOSS', /part-00001.msgpack is missing/);
});

test('load: takes no compression', (t) => {
  t.throws(() => Dataset.load('out', { compression: 'gzip' } as never), {
    message: /^load #2: There is no option "compression"/,
  });
});
