import type { Job } from '../contenders/jump.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const BUDGET_MIB = 256;
const VARIANTS: readonly Job['variant'][] = [
  'a kernel',
  'a kernel and prefetch(Infinity)',
  'a closure and prefetch(Infinity)',
  'a closure and a kernel',
];

export const jump: Workload = {
  title: 'elements that jump from 1 KB to 20 MB',
  async run(settings) {
    const contenders = VARIANTS.map((variant) => ({
      name: `millrace, ${variant}`,
      run: async () =>
        checked(await runNode<Job>('jump', { variant, memoryBudget: BUDGET_MIB * 2 ** 20 }), {
          count: 300_060,
        }),
    }));
    const results = await runRounds(contenders, settings);
    return {
      columns: {
        ahead: 'Made ahead, MiB',
        counted: '`memory.peak`, MiB',
        peakRss: 'Peak RSS, MiB',
      },
      results,
      targets: [
        {
          name: 'The most made ahead in any run',
          measured: Math.max(...results.flatMap(({ runs }) => runs.map(({ ahead }) => ahead))),
          goal: ['at most', BUDGET_MIB, ' MiB'],
        },
      ],
    };
  },
};
