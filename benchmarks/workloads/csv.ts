import type { Job } from '../contenders/csv.ts';
import { describePart, findPart } from '../data/parts.ts';
import { bestRate, byRate, tfDataVariants } from '../harness/heats.ts';
import { peersOf } from '../harness/python.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { COLUMNS, heatsOf, nodeContenders } from './files.ts';

export const csv: Workload = {
  title: 'CSV to typed batches',
  async run(settings) {
    const { seconds, peers } = settings;
    const part = await findPart('csv', settings);
    const { files, expected } = part;
    const node = nodeContenders<Job>('csv', part, { seconds });
    const heats = heatsOf('csv', part, settings);
    const tfData = await heats.finalists(tfDataVariants(peers, ['decode_csv', 'csv_dataset']), 2);
    const job = { workload: 'csv', files, seconds, rowsPerFile: expected.count / files.length };
    const pyarrow = peersOf(peers, 'pyarrow').map((peer): Contender => ({
      name: 'pyarrow `read_csv`, whole files',
      run: async () => checked(await peer.run(job), expected),
    }));
    const results = await runRounds(
      [
        node('**millrace, interleaved**', 'interleaved'),
        node('**millrace, file after file**', 'sequential'),
        ...tfData,
        ...pyarrow,
      ],
      settings,
    );
    const [interleaved, sequential] = results;
    const best = bestRate(results.slice(2, 2 + tfData.length));
    return {
      note: describePart(part) + heats.describe(COLUMNS.rate),
      columns: COLUMNS,
      results: results.toSorted(byRate),
      targets: [
        {
          name: 'Interleaved against the best tf.data',
          measured: interleaved.medians.rate / best,
          goal: ['at least', 5, 'x'],
        },
        {
          name: 'File after file against the best tf.data',
          measured: sequential.medians.rate / best,
          goal: ['at least', 5, 'x'],
        },
      ],
    };
  },
};
