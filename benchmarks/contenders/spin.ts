import { availableParallelism } from 'node:os';
import { Dataset } from 'millrace';
import { Piscina } from 'piscina';
import { readJob, sendReport } from '../harness/job.ts';
import { measureThroughput, nextOf } from '../harness/throughput.ts';
import type { Task } from './spin-chunk.ts';
import { spin } from './spin-kernel.ts';
import { xorshift } from './xorshift.ts';

export interface Job {
  readonly variant: 'millrace' | 'piscina';
  readonly rounds: number;
  /** Piscina's chunk. For millrace it is only how often the clock is read. */
  readonly length: number;
  readonly seconds: number;
}

/** Yields the last result of each run of `length` elements. */
type Runs = AsyncGenerator<number>;

const CHECKED_RUNS = 100;
const { variant, rounds, length, seconds } = readJob<Job>();

async function* millraceRuns(): Runs {
  let count = 0;
  for await (const result of Dataset.counter().map(spin.with(rounds))) {
    if (++count % length === 0) yield result;
  }
}

async function* piscinaRuns(): Runs {
  const threads = availableParallelism();
  const pool = new Piscina<Task, Int32Array>({
    filename: new URL('spin-chunk.js', import.meta.url).href,
    minThreads: threads,
    maxThreads: threads,
    // A thread has its next task at hand when it ends one.
    concurrentTasksPerWorker: 2,
  });
  const pending: Promise<Int32Array>[] = [];
  try {
    for (let start = 0; ; start += length) {
      pending.push(pool.run({ start, length, rounds }));
      if (pending.length === 4 * threads) yield (await pending.shift()!)[length - 1];
    }
  } finally {
    await Promise.all(pending);
    await pool.destroy();
  }
}

const runs = variant === 'millrace' ? millraceRuns() : piscinaRuns();
const results: number[] = [];
const figures = await measureThroughput(async () => {
  results.push(await nextOf(runs));
  return length;
}, seconds);
await runs.return(undefined);

// A lost or repeated element shifts every later result, so the last ones vouch for the count.
const wrongResults = [...results.entries()]
  .slice(-CHECKED_RUNS)
  .filter(([run, result]) => result !== xorshift((run + 1) * length - 1, rounds)).length;
sendReport({ ...figures, wrongResults });
