import { Dataset } from 'millrace';
import { callOptions, prefetched } from '../harness/hand.ts';
import { readJob, sendReport } from '../harness/job.ts';
import { measureThroughput, nextOf } from '../harness/throughput.ts';
import { waiting } from './delay-kernels.ts';
import { spin } from './spin-kernel.ts';
import { xorshift } from './xorshift.ts';

export type Job = { readonly seconds: number } & (
  | { readonly waitMs: number }
  | { readonly cheapRounds: number; readonly costlyRounds: number }
);

const job = readJob<Job>();
const counter = Dataset.counter(1);
// The buffer keeps the two kernels in stages of their own, which have to share the pool.
const dataset =
  'waitMs' in job
    ? counter.map(waiting.with(job.waitMs), callOptions)
    : counter
        .map(spin.with(job.cheapRounds), callOptions)
        .shuffle(1)
        .map(spin.with(job.costlyRounds), callOptions);

const iterator = prefetched(dataset).iterator();
let latest = 0;
const figures = await measureThroughput(
  async () => ((latest = await nextOf(iterator)), 1),
  job.seconds,
);
const { position } = iterator;
await iterator.return();
const expected =
  'waitMs' in job ? position : xorshift(xorshift(position, job.cheapRounds), job.costlyRounds);
sendReport({ ...figures, wrongResults: latest === expected ? 0 : 1 });
