import test from 'ava';
import { Dataset, type ShardPolicy } from '../../src/index.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { readSaving } from '../support/resume.ts';
import {
  answers,
  comparable,
  componentsOf,
  expectedOf,
  FOLDER,
  importGraph,
  outcomeOf,
  readGraph,
  type Outcome,
} from './graph-answers.ts';

const POLICIES: Record<string, ShardPolicy> = {
  FILE: 'file',
  DATA: 'data',
  FILE_OR_DATA: 'fileOrData',
  HINT: 'hint',
};

const union = ([first, second]: Outcome[]): Outcome => ({
  elements: [...first.elements, ...second.elements],
  code: first.code ?? second.code,
});

for (const { name, answer } of answers) {
  const files = [`${name}.pb`, `${name}.pbtxt`];

  if (answer.unsupported_op) {
    test(`the graph ${name} is refused by the name of its op`, (t) => {
      const message = new RegExp(`not supported: ${answer.unsupported_op} \\(node "`);
      for (const file of files) {
        t.throws(() => fromGraphDef(readGraph(file)), { code: 'ERR_UNSUPPORTED', message });
      }
    });
    continue;
  }

  test(`the graph ${name} gives TensorFlow's elements and spec`, async (t) => {
    const expected = comparable(answer, expectedOf(answer));
    const specs = answer.components.map(({ dtype, shape }) => ({
      dtype: dtype === 'string' ? 'bytes' : dtype,
      shape,
    }));
    for (const [threads, file] of files.entries()) {
      const dataset = importGraph(file);
      t.deepEqual(componentsOf(answer, dataset.elementSpec), specs, file);
      t.deepEqual(
        comparable(answer, await outcomeOf(dataset, answer, { threads })),
        expected,
        file,
      );
    }
  });

  for (const [recorded, workers] of Object.entries(answer.sharded ?? {})) {
    test(`the graph ${name} is divided as under TensorFlow's ${recorded}`, async (t) => {
      const policy = POLICIES[recorded];
      const view = (outcomes: Outcome[]) =>
        (answer.compare === 'exact' ? outcomes : [union(outcomes)]).map((outcome) =>
          comparable(answer, outcome),
        );
      for (const file of files) {
        const hosts = [0, 1].map((index) =>
          outcomeOf(importGraph(file), answer, { threads: 0, shard: { count: 2, index, policy } }),
        );
        t.deepEqual(view(await Promise.all(hosts)), view(workers.map(expectedOf)), file);
      }
    });
  }

  if (answer.error) continue;

  test(`a checkpoint of ${name} restores anywhere into a stored copy of its text`, async (t) => {
    const [saving, text] = files.map((file) => importGraph(file).take(answer.elements.length));
    const copy = Dataset.deserialize(text.serialize({ kernelRoot: FOLDER }), {
      kernelRoot: FOLDER,
    });
    const { elements, checkpoints } = await readSaving(saving, { threads: 0 });
    for (const [position, restore] of checkpoints.entries()) {
      t.deepEqual(await copy.toArray({ threads: 0, restore }), elements.slice(position));
    }
  });
}

test('records are read on from the middle of a file in the pool', async (t) => {
  const dataset = importGraph('parallel_interleave.pb');
  const { elements, checkpoints } = await readSaving(dataset, { threads: 0 });
  t.deepEqual(await dataset.toArray({ threads: 1, restore: checkpoints[7] }), elements.slice(7));
});

test('shuffled files are divided before their shuffle', async (t) => {
  const shard = { count: 2, index: 1, policy: 'file' } as const;
  for (const epoch of [0, 1, 2]) {
    const lines = await importGraph('shuffled_files.pb').toArray({ threads: 0, shard, epoch });
    t.deepEqual(lines.map(String), ['part3-1']);
  }
});

test("a step that is added after the import is not divided by tf.data's rules", async (t) => {
  const shard = { count: 2, index: 0, policy: 'file' } as const;
  await t.throwsAsync(async () => importGraph('tfrecord_batch.pb').take(2).toArray({ shard }), {
    code: 'ERR_INVALID_ARGUMENT',
    message: /depends on all of its input/,
  });
});
