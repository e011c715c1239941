import test from 'ava';
import type { ShardOptions } from '../../src/index.ts';
import { fromGraphDef } from '../../src/tensorflow/index.ts';
import { readSaving } from '../support/resume.ts';
import {
  answers,
  comparable,
  componentsOf,
  expectedOf,
  importGraph,
  outcomeOf,
  readGraph,
  type Outcome,
} from './graph-answers.ts';

const POLICIES: Record<string, ShardOptions['policy']> = {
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

  test(`a checkpoint of ${name}.pb restores into ${name}.pbtxt anywhere`, async (t) => {
    const [saving, restoring] = files.map((file) => importGraph(file).take(answer.elements.length));
    const { elements, checkpoints } = await readSaving(saving, { threads: 0 });
    for (const [position, restore] of checkpoints.entries()) {
      t.deepEqual(await restoring.toArray({ threads: 0, restore }), elements.slice(position));
    }
  });
}
