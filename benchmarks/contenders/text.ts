import { readLines, type Dataset, type Tensor } from 'millrace';
import { tokenize } from 'millrace/text';
import { callOptions, prefetched } from '../harness/hand.ts';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { runFileJob, type FileJob } from './file-job.ts';
import { hashBytes, hashWords } from './text-kernels.ts';

export type Job = FileJob<'tokenize' | 'bytes' | 'strings'>;

const BATCH_SIZE = 64;
const job = readJob<Job>();

function open(passes?: number): Dataset<Tensor<'int32'>> {
  if (job.variant === 'strings') {
    const strings = readLines(job.files, { cycleLength: 16, blockLength: BATCH_SIZE }).repeat(
      passes,
    );
    return strings.map(hashWords).paddedBatch(BATCH_SIZE);
  }
  const lines = readLines(job.files, {
    cycleLength: 16,
    blockLength: BATCH_SIZE,
    encoding: 'bytes',
  }).repeat(passes);
  if (job.variant === 'bytes') return lines.map(hashBytes).paddedBatch(BATCH_SIZE);
  const ids = lines.map(tokenize({ buckets: 2 ** 20 - 1 }), callOptions);
  return prefetched(ids.paddedBatch(BATCH_SIZE));
}

function tally({ data, shape: [rows, width] }: Tensor<'int32'>): Report {
  let [tokens, squares] = [0, 0];
  for (let row = 0; row < rows; row++) {
    let length = 0;
    for (let at = row * width; at < (row + 1) * width; at++) if (data[at] !== 0) length++;
    tokens += length;
    squares += length * length;
  }
  return { tokens, length_squares: squares };
}

sendReport(await runFileJob(job, { open, sizeOf: ({ shape }) => shape[0], tally }));
