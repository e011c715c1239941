import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Dataset, type Tensor } from 'millrace';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { earlyAndLate } from '../harness/statistics.ts';
import { nextOf } from '../harness/throughput.ts';
import { MEBIBYTE, peakRss, rss } from '../harness/usage.ts';
import { largeTensor, talliedTensor } from './tensor-kernels.ts';

export type Job =
  | { readonly action: 'stream'; readonly count: number }
  | { readonly action: 'pause'; readonly budget: number; readonly scratch: string };

const KEPT = 32;
const SAMPLE_EVERY = 25;
const TAKEN_BEFORE_PAUSE = 500;
const PAUSE_MS = 1500;

async function stream(count: number): Promise<Report> {
  const kept: Tensor<'float32'>[] = [];
  const samples: number[] = [];
  let [seen, wrongTensors] = [0, 0];
  const start = performance.now();
  for await (const tensor of Dataset.range(count).map(largeTensor)) {
    if (tensor.data[0] !== seen || tensor.data.at(-1) !== seen) wrongTensors++;
    if (seen++ % SAMPLE_EVERY !== 0) continue;
    samples.push(rss());
    // All are kept early, so that they weigh the same in both of the quarters that are compared.
    if (kept.length < KEPT) kept.push(tensor);
  }
  const rate = (1000 * seen) / (performance.now() - start);
  const changedTensors = kept.filter(
    ({ data }, index) =>
      data.byteLength !== MEBIBYTE || data.some((value) => value !== index * SAMPLE_EVERY),
  ).length;
  const [earlyRss, lateRss] = earlyAndLate(samples);
  return { rate, earlyRss, lateRss, peakRss: peakRss(), seen, wrongTensors, changedTensors };
}

async function pause(budget: number, scratch: string): Promise<Report> {
  const tally = join(scratch, 'calls');
  // The prefetch asks for far more than the budget allows, so that only the budget can halt the work.
  const tensors = Dataset.counter().map(talliedTensor.with(tally)).prefetch(10_000);
  const iterator = tensors.iterator({ memoryBudget: budget * MEBIBYTE });
  for (let taken = 0; taken < TAKEN_BEFORE_PAUSE; taken++) await nextOf(iterator);
  await setTimeout(PAUSE_MS);
  const settled = statSync(tally).size;
  await setTimeout(PAUSE_MS);
  const calls = statSync(tally).size;
  const wrongTensors = Number((await nextOf(iterator)).data[0] !== TAKEN_BEFORE_PAUSE);
  await iterator.return();
  return {
    ahead: calls - TAKEN_BEFORE_PAUSE,
    lateCalls: calls - settled,
    peakRss: peakRss(),
    wrongTensors,
  };
}

const job = readJob<Job>();
sendReport(await (job.action === 'stream' ? stream(job.count) : pause(job.budget, job.scratch)));
