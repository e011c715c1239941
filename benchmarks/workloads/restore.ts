import { join } from 'node:path';
import type { Job } from '../contenders/restore.ts';
import { roundsPerMicrosecond } from '../harness/calibrate.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const COST_MICROSECONDS = 1000;

async function restoringAt(element: number, cost: number, scratch: string): Promise<Contender> {
  const file = join(scratch, String(element));
  const run = (action: Job['action'], kernelRounds: number): Promise<Report> =>
    runNode<Job>('restore', { action, element, file }, { KERNEL_ROUNDS: String(kernelRounds) });
  const { batch } = await run('save', 0);
  return {
    name: `millrace, at element ${element.toLocaleString('en-US')}`,
    run: async () => checked(await run('restore', cost), { batch }),
  };
}

export const restore: Workload = {
  title: 'restoring far into a stream',
  async run(settings, scratch) {
    const cost = Math.round(roundsPerMicrosecond() * COST_MICROSECONDS);
    const results = await runRounds(
      [await restoringAt(100_000, cost, scratch), await restoringAt(10_000_000, cost, scratch)],
      settings,
    );
    const [near, far] = results.map(({ medians }) => medians.restoreMs);
    return {
      columns: { restoreMs: 'Restore, ms', bytes: 'Checkpoint bytes' },
      results,
      targets: [
        {
          name: 'Time at 10 million against 100,000',
          measured: far / near,
          goal: ['at most', 2, 'x'],
        },
      ],
    };
  },
};
