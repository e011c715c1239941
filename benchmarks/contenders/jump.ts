import { Dataset } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { peakRss } from '../harness/usage.ts';
import { busy } from './delay-kernels.ts';
import { make, making, passing, type Jump } from './jump-kernels.ts';

export interface Job {
  readonly variant: keyof typeof PIPELINES;
  readonly memoryBudget: number;
}

const jump: Jump = { at: 300_000, made: new Int32Array(new SharedArrayBuffer(4)) };
const indices = Dataset.range(jump.at + 60);
const PIPELINES = {
  'a kernel': indices.map(making.with(jump)),
  'a kernel and prefetch(Infinity)': indices.map(making.with(jump)).prefetch(Infinity),
  'a closure and prefetch(Infinity)': indices.map((i) => make(i, jump)).prefetch(Infinity),
  'a closure and a kernel': indices.map((i) => make(i, jump)).map(passing),
};

const { variant, memoryBudget } = readJob<Job>();
const iterator = PIPELINES[variant].iterator({ memoryBudget });
let [index, received, ahead] = [0, 0, 0];
for await (const bytes of iterator) {
  if (bytes.at(-1) !== index++ % 256) throw new Error(`Wrong output at element ${index - 1}.`);
  received += bytes.length;
  // A step that blocks this thread has the most work queued ahead of it.
  if (index % 5000 === 0 || index > jump.at) busy(0, 50);
  ahead = Math.max(ahead, Atomics.load(jump.made, 0) * 1000 - received);
}
const { peak } = iterator.stats().memory;
sendReport({ count: index, ahead: ahead / 2 ** 20, counted: peak / 2 ** 20, peakRss: peakRss() });
