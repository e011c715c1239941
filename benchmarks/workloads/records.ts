import type { Job } from '../contenders/records.ts';
import { describePart, findPart } from '../data/parts.ts';
import { bestRate, byRate, tfDataVariants } from '../harness/heats.ts';
import { runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { COLUMNS, heatsOf, nodeContenders } from './files.ts';

export const records: Workload = {
  title: 'TFRecord Examples to shuffled batches',
  async run(settings) {
    const { seconds, peers } = settings;
    const part = await findPart('records', settings);
    const node = nodeContenders<Job>('records', part, { seconds });
    const heats = heatsOf('records', part, settings);
    const finalists = await heats.finalists(
      tfDataVariants(peers, ['serial_read', 'parallel_read']),
      2,
    );
    const results = await runRounds([node('**millrace**', 'interleaved'), ...finalists], settings);
    const [millrace, ...tfData] = results;
    return {
      note: describePart(part) + heats.describe(COLUMNS.rate),
      columns: COLUMNS,
      results: results.toSorted(byRate),
      targets: [
        {
          name: 'Rate against the best tf.data',
          measured: millrace.medians.rate / bestRate(tfData),
          goal: ['at least', 3, 'x'],
        },
      ],
    };
  },
};
