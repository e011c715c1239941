import { availableParallelism } from 'node:os';
import { toEnvironment, type Hand } from '../harness/hand.ts';
import { runRounds, type Contender, type Result } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import type { Target } from '../harness/table.ts';
import { SUBJECTS, type Subject } from './subjects.ts';

const CORES = availableParallelism();
const THREADS = [Math.ceil(CORES / 2), CORES, CORES * 2];
const FINALISTS = 2;

function grid(
  threadCounts: readonly number[],
  concurrencies: readonly (number | undefined)[],
): Hand[] {
  return threadCounts.flatMap((threads) =>
    concurrencies.flatMap((concurrency) =>
      [undefined, 8].map((prefetch) => ({ threads, concurrency, prefetch })),
    ),
  );
}

const FOR_COMPUTING = grid(THREADS, [CORES, CORES * 2, CORES * 8]);
const GRIDS = {
  A: FOR_COMPUTING,
  B: FOR_COMPUTING,
  C: FOR_COMPUTING,
  D: grid(THREADS, [undefined]),
  'Cheap and costly': FOR_COMPUTING,
  'Waiting 20 ms': grid(THREADS.slice(0, 2), [16, 64, 256, 1024]),
};

const describe = (hand: Hand): string =>
  Object.entries(hand)
    .flatMap(([key, value]) => (value === undefined ? [] : `${key} ${value}`))
    .join(', ');

const contender = (name: string, subject: Subject, hand: Hand): Contender => ({
  name: `${name}: ${describe(hand) || '**no settings**'}`,
  run: () => subject(toEnvironment(hand)),
});

export const tuning: Workload = {
  title: 'no settings against the best of a grid',
  async run(settings, scratch) {
    const results: Result[] = [];
    const targets: Target[] = [];
    for (const [name, hands] of Object.entries(GRIDS)) {
      if (!name.toLowerCase().startsWith(settings.only.toLowerCase())) continue;
      const subject = await SUBJECTS[name as keyof typeof GRIDS](settings, scratch);
      const entrants = hands.map((hand) => contender(name, subject, hand));
      const heats = await runRounds(entrants, { ...settings, only: '', rounds: 1 });
      const rateOf = (entrant: Contender): number => heats[entrants.indexOf(entrant)].medians.rate;
      const best = entrants.toSorted((a, b) => rateOf(b) - rateOf(a)).slice(0, FINALISTS);
      const final = await runRounds([contender(name, subject, {}), ...best], {
        ...settings,
        only: '',
      });
      const [own, ...others] = final.map(({ medians }) => medians.rate);
      results.push(...final);
      targets.push({ name, measured: own / Math.max(...others), goal: ['at least', 0.9, 'x'] });
    }
    return { columns: { rate: 'Elements/s', peakRss: 'Peak RSS, MiB' }, results, targets };
  },
};
