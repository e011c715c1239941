import { readTFRecords } from 'millrace';
import { parseExample } from 'millrace/tensorflow';
import { callOptions, prefetched } from '../harness/hand.ts';
import { readJob, sendReport } from '../harness/job.ts';
import { runFileJob, sumOf, totalLength, type FileJob } from './file-job.ts';

export type Job = FileJob<'interleaved'>;

const job = readJob<Job>();
const parse = parseExample({
  x: { dtype: 'float32', shape: [64] },
  id: { dtype: 'int64', shape: [] },
  label: { dtype: 'int64', shape: [] },
  name: { dtype: 'bytes', shape: [] },
});

sendReport(
  await runFileJob(job, {
    open: (passes) =>
      prefetched(
        readTFRecords(job.files, { cycleLength: 16 })
          .repeat(passes)
          .shuffle(10_000, { seed: 1 })
          .batch(256)
          .map(parse, callOptions),
      ),
    sizeOf: ({ id }) => id.shape[0],
    tally: ({ x, id, label, name }) => ({
      id_sum: sumOf(id.data),
      label_sum: sumOf(label.data),
      name_bytes: totalLength(name.data),
      x_sum_1024: 1024 * sumOf(x.data),
    }),
  }),
);
