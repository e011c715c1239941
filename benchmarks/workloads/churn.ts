import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Job } from '../contenders/churn.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const ROUNDS = 500;
/** Far more than is read ahead, so that the file is open at every break. */
const LINES = 500_000;

export const churn: Workload = {
  title: '500 rounds of open, read one and break',
  async run(settings, scratch) {
    const file = join(scratch, 'lines.txt');
    writeFileSync(file, Array.from({ length: LINES }, (_, index) => index).join('\n'));
    const run = async (): Promise<Report> =>
      checked(await runNode<Job>('churn', { file, rounds: ROUNDS }), { rightBatches: ROUNDS });
    const results = await runRounds([{ name: 'millrace', run }], { ...settings, rounds: 1 });
    const { medians } = results[0];
    return {
      columns: {
        roundMs: 'Round, ms',
        lateThreads: 'Threads',
        lateDescriptors: 'Descriptors',
        earlyRss: 'Early RSS, MiB',
        lateRss: 'Late RSS, MiB',
      },
      results,
      targets: [
        {
          name: 'Threads gained',
          measured: medians.lateThreads - medians.earlyThreads,
          goal: ['at most', 0, ''],
        },
        {
          name: 'Descriptors gained',
          measured: medians.lateDescriptors - medians.earlyDescriptors,
          goal: ['at most', 0, ''],
        },
        {
          name: 'Late RSS against early',
          measured: medians.lateRss / medians.earlyRss,
          goal: ['at most', 1.1, 'x'],
        },
      ],
    };
  },
};
