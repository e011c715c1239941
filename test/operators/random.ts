import test from 'ava';
import { Dataset } from '../../src/index.ts';
import { testOperator } from '../support/operator-table.ts';
import { readSaving } from '../support/resume.ts';

testOperator('random', {
  'yields the stream of its seed': {
    build: () => Dataset.random({ seed: [301, 17], name: 'words' }),
    named: 'words',
    yields: [2049927998, 571115319, 3715153717, 388804290, 392749017],
    spec: 'float64',
    cardinality: Infinity,
  },
  'refuses a fraction as a seed': {
    build: () => Dataset.random({ seed: 0.5 }),
    throws: /^random #1: A seed is a whole number or a pair of them, but got 0.5/,
  },
});

test('random without a seed differs by pass, and resumes in another dataset', async (t) => {
  const dataset = Dataset.random().take(4);
  const { elements, checkpoints } = await readSaving(dataset);
  t.notDeepEqual(await dataset.toArray(), elements);
  t.deepEqual(
    await Dataset.random().take(4).toArray({ restore: checkpoints[1] }),
    elements.slice(1),
  );
});
