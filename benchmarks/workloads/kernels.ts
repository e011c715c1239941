import type { Job } from '../contenders/spin.ts';
import { roundsPerMicrosecond } from '../harness/calibrate.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const COSTS = [
  { label: '5 µs', microseconds: 5 },
  { label: '50 µs', microseconds: 50 },
  { label: '1 ms', microseconds: 1000 },
];

/** Long enough that the cost of a Piscina task vanishes. */
const CHUNK_MICROSECONDS = 10_000;

export const kernels: Workload = {
  title: 'kernels of any cost, with no settings',
  async run(settings) {
    const { seconds } = settings;
    const speed = roundsPerMicrosecond();
    const contenders = COSTS.flatMap(({ label, microseconds }) => {
      const job = {
        rounds: Math.round(speed * microseconds),
        length: CHUNK_MICROSECONDS / microseconds,
        seconds,
      };
      const contender = (name: string, variant: Job['variant']): Contender => ({
        name: `${label}: ${name}`,
        run: async () =>
          checked(await runNode<Job>('spin', { ...job, variant }), { wrongResults: 0 }),
      });
      return [
        contender('**millrace**', 'millrace'),
        contender(`Piscina, chunks of ${job.length}`, 'piscina'),
      ];
    });
    const results = await runRounds(contenders, settings);
    return {
      columns: { rate: 'Elements/s', cpuEach: 'CPU µs each', peakRss: 'Peak RSS, MiB' },
      results,
      targets: COSTS.map(({ label }, index) => ({
        name: `Rate against Piscina at ${label}`,
        measured: results[2 * index].medians.rate / results[2 * index + 1].medians.rate,
        goal: ['at least', 0.9, 'x'],
      })),
    };
  },
};
