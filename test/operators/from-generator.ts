import test from 'ava';
import { CHUNK_LIMIT } from '../../src/graph/chunk.ts';
import { Dataset } from '../../src/index.ts';
import { live } from '../support/operator-leaks.ts';
import { testOperator } from '../support/operator-table.ts';
import { readSaving, readSome } from '../support/resume.ts';

function* breaksAfterOne() {
  yield 1;
  throw new Error('the source broke');
}

testOperator('fromGenerator', {
  'reads an iterable': {
    build: () => Dataset.fromGenerator(() => new Set([1, 2]), { name: 'set' }),
    named: 'set',
    yields: [1, 2],
  },
  'reads an async iterable': {
    build: () => live(['a', undefined, 'c']),
    yields: ['a', undefined, 'c'],
  },
  'reads an empty one': { build: () => live([]), yields: [] },
  'awaits a promise among the elements': {
    build: () => Dataset.fromGenerator(() => [1, Promise.resolve(2)]),
    yields: [1, 2],
  },
  'resumes by start': {
    build: () => Dataset.fromGenerator((start) => [5, 6, 7].slice(start), { resumable: true }),
    yields: [5, 6, 7],
  },
  'declares a spec': {
    build: () => Dataset.fromGenerator(() => [1], { spec: { dtype: 'int8', shape: [] } }),
    yields: [1],
    spec: 'int8',
  },
  'ends with its failure': {
    build: () => Dataset.fromGenerator(breaksAfterOne),
    yields: [1],
    fails: { code: 'ERR_KERNEL', message: /element 1: the source broke/ },
  },
  'fails without an iterable': {
    build: () => Dataset.fromGenerator(() => 5 as never),
    yields: [],
    fails: { message: /must return an iterable, but returned 5/ },
  },
  'refuses a generator object': {
    build: () => Dataset.fromGenerator(breaksAfterOne() as never),
    throws: /must be a function/,
  },
});

function counting(resumable: boolean, stop = Infinity) {
  const log = { starts: [] as number[], closed: 0 };
  function* generate(start: number) {
    log.starts.push(start);
    try {
      for (let next = start; next < stop; next++) yield next;
    } finally {
      log.closed++;
    }
  }
  return { log, dataset: Dataset.fromGenerator(generate, { resumable }) };
}

for (const resumable of [true, false]) {
  test(`fromGenerator resumes ${resumable ? 'near the checkpoint' : 'by replay'}`, async (t) => {
    const iterator = counting(resumable).dataset.iterator();
    await readSome(iterator, 5000);
    const { log, dataset } = counting(resumable);
    t.deepEqual(await readSome(dataset.iterator({ restore: iterator.save() }), 2), [5000, 5001]);
    t.is(log.starts.length, 1);
    t.true(resumable ? log.starts[0] >= 5000 - CHUNK_LIMIT : log.starts[0] === 0);
  });
}

test('fromGenerator is closed by break, by take and by an abort', async (t) => {
  const { log, dataset } = counting(false);
  for await (const element of dataset) if (element === 1) break;
  t.is(log.closed, 1);
  await dataset.take(2).toArray();
  t.is(log.closed, 2);
  const controller = new AbortController();
  await dataset.iterator({ signal: controller.signal }).next();
  controller.abort();
  t.is(log.closed, 3);
});

test('fromGenerator refuses to replay a source that has become too short', async (t) => {
  const { checkpoints } = await readSaving(counting(false, 5).dataset);
  await t.throwsAsync(counting(false, 2).dataset.toArray({ restore: checkpoints[4] }), {
    code: 'ERR_CHECKPOINT_MISMATCH',
  });
});
