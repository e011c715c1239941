import { readJsonLines, readParquet } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { runFileJob } from './file-job.ts';
import { BATCH_SIZE, sizeOf, tally, type Row, type RowBatch, type RowJob } from './row-job.ts';

const dtypes = { id: 'int64', label: 'int32', x: 'float32', y: 'float32', z: 'float32' } as const;
const job = readJob<RowJob>();

function open(passes?: number): AsyncIterable<RowBatch> {
  const rows =
    job.variant === 'jsonl' ? readJsonLines<Row>(job.files) : readParquet<Row>(job.files);
  return rows.repeat(passes).batch(BATCH_SIZE, { dtypes });
}

sendReport(await runFileJob(job, { open, sizeOf, tally }));
