import assert from 'node:assert/strict';
import { Dataset } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { Stopwatch } from '../harness/stopwatch.ts';
import { increment } from './increment-kernel.ts';

export interface Job {
  readonly maps: number;
  readonly elements: number;
}

const { maps, elements } = readJob<Job>();
const options = { kernelRoot: new URL('.', import.meta.url) };
const watch = new Stopwatch();

const chain = watch.time('buildMs', () => {
  let dataset = Dataset.range(elements);
  for (let i = 0; i < maps; i++) dataset = dataset.map(increment);
  return dataset;
});
const stop = watch.start('runMs');
const values = await chain.toArray();
stop();
const copy = watch.time('roundTripMs', () =>
  Dataset.deserialize(chain.serialize(options), options),
);
assert.deepEqual(
  values,
  Array.from({ length: elements }, (_, i) => i + maps),
);
assert.deepEqual(copy.serialize(options), chain.serialize(options));
sendReport(watch.laps);
