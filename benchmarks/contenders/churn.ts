import { setTimeout } from 'node:timers/promises';
import { readLines } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { earlyAndLate } from '../harness/statistics.ts';
import { descriptorCount, rss, threadCount } from '../harness/usage.ts';
import { lineTensor } from './tensor-kernels.ts';

export interface Job {
  /** Each line holds its own index. */
  readonly file: string;
  readonly rounds: number;
}

const BATCH_SIZE = 8;
const { file, rounds } = readJob<Job>();

async function readsFirstBatch(): Promise<boolean> {
  for await (const { shape, data } of readLines(file).map(lineTensor).batch(BATCH_SIZE)) {
    const rowLength = data.length / BATCH_SIZE;
    const isRight = (value: number, index: number): boolean =>
      value === Math.floor(index / rowLength);
    return shape[0] === BATCH_SIZE && data.every(isRight);
  }
  return false;
}

/** Files close in the background after a break. */
async function countHandles(): Promise<[threads: number, descriptors: number]> {
  await setTimeout(100);
  return [threadCount(), descriptorCount()];
}

const samples: number[] = [];
let [rightBatches, busyMs] = [0, 0];

async function churn(count: number): Promise<void> {
  for (let round = 0; round < count; round++) {
    const start = performance.now();
    if (await readsFirstBatch()) rightBatches++;
    busyMs += performance.now() - start;
    samples.push(rss());
  }
}

const warmUp = Math.floor(rounds / 4);
await churn(warmUp);
const [earlyThreads, earlyDescriptors] = await countHandles();
await churn(rounds - warmUp);
const [lateThreads, lateDescriptors] = await countHandles();
const [earlyRss, lateRss] = earlyAndLate(samples);
sendReport({
  roundMs: busyMs / rounds,
  earlyThreads,
  lateThreads,
  earlyDescriptors,
  lateDescriptors,
  earlyRss,
  lateRss,
  rightBatches,
});
