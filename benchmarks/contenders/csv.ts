import { readCsv } from 'millrace';
import { prefetched } from '../harness/hand.ts';
import { readJob, sendReport } from '../harness/job.ts';
import { runFileJob, sumOf, totalLength, type FileJob } from './file-job.ts';

export type Job = FileJob<'interleaved' | 'sequential'>;

const columns = {
  i0: 'int32',
  i1: 'int32',
  i2: 'int32',
  i3: 'int32',
  f0: 'float32',
  f1: 'float32',
  f2: 'float32',
  f3: 'float32',
  f4: 'float32',
  f5: 'float32',
  s0: 'string',
  s1: 'string',
} as const;

const job = readJob<Job>();
const BATCH_SIZE = 1024;
const cycle = job.variant === 'interleaved' ? { cycleLength: 8, blockLength: BATCH_SIZE } : {};

function thousandthsIn(values: ArrayLike<number | bigint>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++)
    sum += Math.round(1000 * Number(values[index]));
  return sum;
}

sendReport(
  await runFileJob(job, {
    open: (passes) =>
      prefetched(
        readCsv(job.files, { columns, ...cycle })
          .repeat(passes)
          .batch(BATCH_SIZE),
      ),
    sizeOf: ({ i0 }) => i0.shape[0],
    tally: ({ i0, i1, i2, i3, f0, f1, f2, f3, f4, f5, s0, s1 }) => ({
      int_sum: sumOf([i0, i1, i2, i3].map(({ data }) => sumOf(data))),
      float_sum_1000: sumOf([f0, f1, f2, f3, f4, f5].map(({ data }) => thousandthsIn(data))),
      // The data is ASCII.
      string_bytes: totalLength(s0.data) + totalLength(s1.data),
    }),
  }),
);
