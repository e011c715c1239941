import type { Job } from '../contenders/tiny.ts';
import { runNode } from '../harness/process.ts';
import { peersOf } from '../harness/python.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const SIZE = 100_000;

export const TINY_BATCHED = { workload: 'batched', size: SIZE, sum: 166_661_666_700_000 } as const;

interface Definition {
  readonly title: string;
  readonly workload: Job['workload'];
  readonly sum: number;
  readonly speedUp: number;
  readonly tfDataVariant: string;
}

function tiny({ title, workload, sum, speedUp, tfDataVariant }: Definition): Workload {
  return {
    title,
    async run(settings) {
      const { seconds, peers } = settings;
      const job = { workload, size: SIZE, seconds };
      const node = (name: string, variant: Job['variant']): Contender => ({
        name,
        run: async () => checked(await runNode<Job>('tiny', { ...job, variant }), { sum }),
      });
      const tfData = peersOf(peers, 'tf.data').map((peer): Contender => ({
        name: `tf.data \`${tfDataVariant}\``,
        runsOnce: true,
        run: async () => checked(await peer.run(job), { sum }),
      }));
      const floor = workload === 'batched' ? [node('floor: a `for` loop', 'loop')] : [];
      const results = await runRounds(
        [
          node('**millrace**', 'millrace'),
          node('async generators', 'generators'),
          ...floor,
          ...tfData,
        ],
        settings,
      );
      return {
        columns: { rate: 'Source elements/s', cpuEach: 'CPU µs each', peakRss: 'Peak RSS, MiB' },
        results,
        targets: [
          {
            name: 'Rate against async generators',
            measured: results[0].medians.rate / results[1].medians.rate,
            goal: ['at least', speedUp, 'x'],
          },
        ],
      };
    },
  };
}

export const tinyBatched = tiny({
  title: 'tiny elements, batched',
  ...TINY_BATCHED,
  speedUp: 10,
  tfDataVariant: 'vectorised',
});

export const tinyEach = tiny({
  title: 'tiny elements, one at a time',
  workload: 'each',
  sum: 333_328_333_350_000,
  speedUp: 2,
  tfDataVariant: 'inline',
});
