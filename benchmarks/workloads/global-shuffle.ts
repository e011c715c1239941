import type { Job } from '../contenders/global-shuffle.ts';
import { describePart } from '../data/parts.ts';
import { jsonLinesPart } from '../data/rows.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const contender = (name: string, job: Job): Contender => ({
  name: `millrace, ${name}`,
  run: async () => checked(await runNode<Job>('global-shuffle', job), { repeats: 0, wrong: 0 }),
});

export const globalShuffle: Workload = {
  title: 'globalShuffle',
  async run(settings) {
    const part = await jsonLinesPart();
    const results = await runRounds(
      [
        contender('a range of a million', { length: 1e6 }),
        contender('a range of a billion', { length: 1e9 }),
        contender('JSON Lines', { length: part.expected.count, file: part.files[0] }),
      ],
      settings,
    );
    const [million, billion] = results.map(({ medians }) => medians);
    return {
      note: `JSON Lines: ${describePart(part)}`,
      columns: {
        firstMs: 'First element, ms',
        restoreMs: 'Restore at 99%, ms',
        rate: 'Elements/s',
        bytes: 'Checkpoint bytes',
        peakRss: 'Peak RSS, MiB',
      },
      results,
      targets: [
        {
          name: 'First element of a billion against a million',
          measured: billion.firstMs / million.firstMs,
          goal: ['at most', 2, 'x'],
        },
        {
          name: 'Restore in a billion against its first element',
          measured: billion.restoreMs / billion.firstMs,
          goal: ['at most', 2, 'x'],
        },
      ],
    };
  },
};
