import type { Job } from '../contenders/text.ts';
import { describePart, findPart } from '../data/parts.ts';
import { bestRate, byRate, tfDataVariants, torchVariants } from '../harness/heats.ts';
import { runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { COLUMNS, heatsOf, nodeContenders } from './files.ts';

export const text: Workload = {
  title: 'text to padded ids',
  async run(settings) {
    const { seconds, peers } = settings;
    const part = await findPart('text', settings);
    const node = nodeContenders<Job>('text', part, { seconds });
    const heats = heatsOf('text', part, settings);
    const results = await runRounds(
      [
        node('**millrace, `tokenize`**', 'tokenize'),
        node("**millrace, a user's kernel on bytes**", 'bytes'),
        ...(await heats.finalists(
          tfDataVariants(peers, ['per_shard', 'vectorised', 'per_line']),
          2,
        )),
        ...(await heats.finalists(torchVariants(peers, ['workers', 'no_workers']), 2)),
        node("millrace, a user's kernel on strings", 'strings'),
      ],
      settings,
    );
    const [builtIn, own] = results;
    const best = bestRate(results.slice(2, -1));
    return {
      note: describePart(part) + heats.describe(COLUMNS.rate),
      columns: COLUMNS,
      results: results.toSorted(byRate),
      targets: [
        {
          name: '`tokenize` against the best peer',
          measured: builtIn.medians.rate / best,
          goal: ['at least', 3, 'x'],
        },
        {
          name: "A user's kernel on bytes against the best peer",
          measured: own.medians.rate / best,
          goal: ['at least', 2, 'x'],
        },
      ],
    };
  },
};
