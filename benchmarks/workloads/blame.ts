import type { Job, Kind } from '../contenders/blame.ts';
import { runNode } from '../harness/process.ts';
import { runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const KINDS: readonly Kind[] = ['closure', 'async closure', 'kernel', 'async kernel', 'inline'];

export const blame: Workload = {
  title: 'naming the slow step',
  async run(settings) {
    const seconds = settings.seconds / 6;
    const contenders = KINDS.map((kind) => ({
      name: `A slow ${kind}`,
      runsOnce: true,
      run: () => runNode<Job>('blame', { kind, seconds }),
    }));
    const results = await runRounds(contenders, settings);
    const wrong = results.flatMap(({ runs }) => runs.map(({ cases, right }) => cases - right));
    return {
      columns: { right: 'Named rightly', cases: 'Cases' },
      results,
      targets: [
        {
          name: 'Cases named wrongly',
          measured: wrong.reduce((a, b) => a + b, 0),
          goal: ['at most', 0, ''],
        },
      ],
    };
  },
};
