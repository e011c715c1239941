import test from 'ava';
import { Dataset, readJsonLines } from '../../../src/index.ts';
import { createFile, createTree } from '../helpers.ts';
import { HERE, interrupt, rejectsIn, written } from './helpers.ts';
import { tens, unless } from './jobs.ts';

const failing = Dataset.range(42).map(unless(7));
const inner = Dataset.range(4).interleave(tens, { cycleLength: 2 });

const CASES: Record<string, readonly [Dataset<unknown>, threads: number, rejects: number]> = {
  'at the end': [failing.ignoreErrors(), 0, 6],
  'before a shuffle': [failing.ignoreErrors().shuffle(9).prefetch(), 0, 6],
  'with onError, before a batch': [
    failing.ignoreErrors({ onError: async () => {} }).batch(2),
    0,
    6,
  ],
  'in an inner dataset': [inner, 0, 5],
  'in an inner dataset in the pool': [inner.prefetch(), 2, 5],
};

for (const [name, [dataset, threads, count]] of Object.entries(CASES)) {
  test(`write: lists each reject once across resumes, for ignoreErrors ${name}`, async (t) => {
    const folder = createTree(t);
    let shards = 1;
    while (await interrupt(dataset, folder, shards, { shardSize: 9, threads })) shards++;
    t.true(shards > 2);
    const messages = rejectsIn(folder).map(({ cause }) => cause?.message ?? '');
    const expected = Array.from({ length: count }, (_, i) => `No ${i * 7 + 6}.`);
    t.deepEqual(messages.toSorted(), expected.toSorted());
  });
}

test('write: a reject tells its node, element, source and cause', async (t) => {
  const path = createFile(t, 'in.jsonl', '1\n{\n6\n');
  const dataset = readJsonLines(path).map((value) => unless(7)(value as number), { name: 'check' });
  const [badLine, thrown] = rejectsIn(await written(t, dataset.ignoreErrors()));
  t.like(badLine, { code: 'ERR_DATA_LOSS', source: { path, line: 2 } });
  t.like(thrown, { code: 'ERR_KERNEL', node: 'check', index: 2, source: { path, line: 3 } });
  t.regex(thrown.message, /^check.*No 6\./);
  t.deepEqual(thrown.cause, { name: 'RangeError', message: 'No 6.', code: 'E_NO' });
});

test('write: a job of nothing but rejects finishes empty', async (t) => {
  const folder = createTree(t);
  const dataset = Dataset.range(500).map(unless(1)).ignoreErrors();
  t.deepEqual(await dataset.write(folder, HERE), { elements: 0, shards: 0 });
  t.deepEqual(
    rejectsIn(folder).map(({ index }) => index),
    await Dataset.range(500).toArray(),
  );
});
