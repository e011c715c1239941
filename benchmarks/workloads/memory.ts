import type { Job } from '../contenders/memory.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const COUNT = 20_000;
const BUDGET = 64;

export const memory: Workload = {
  title: '20,000 tensors of 1 MiB',
  async run(settings, scratch) {
    const results = await runRounds(
      [
        {
          name: 'millrace, read to the end',
          run: async () =>
            checked(await runNode<Job>('memory', { action: 'stream', count: COUNT }), {
              seen: COUNT,
              wrongTensors: 0,
              changedTensors: 0,
            }),
        },
        {
          name: `millrace, paused with a budget of ${BUDGET} MiB`,
          run: async () =>
            checked(await runNode<Job>('memory', { action: 'pause', budget: BUDGET, scratch }), {
              wrongTensors: 0,
            }),
        },
      ],
      { ...settings, rounds: 1 },
    );
    const [streamed, paused] = results.map(({ medians }) => medians);
    return {
      columns: {
        rate: 'Tensors/s',
        earlyRss: 'Early RSS, MiB',
        lateRss: 'Late RSS, MiB',
        peakRss: 'Peak RSS, MiB',
      },
      results,
      targets: [
        {
          name: 'Late RSS against early',
          measured: streamed.lateRss / streamed.earlyRss,
          goal: ['at most', 1.1, 'x'],
        },
        {
          name: 'Made ahead of a paused consumer',
          measured: paused.ahead,
          goal: ['at most', BUDGET, ' MiB'],
        },
        {
          name: 'Calls in the second half of the pause',
          measured: paused.lateCalls,
          goal: ['at most', 0, ''],
        },
      ],
    };
  },
};
