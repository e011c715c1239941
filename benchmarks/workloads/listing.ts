import type { Job } from '../contenders/listing.ts';
import { DEPTH, summarizeFiles, treeFolder, wantedFiles } from '../data/tree.ts';
import { runNode } from '../harness/process.ts';
import { peersOf } from '../harness/python.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';

const STARS = '*/'.repeat(DEPTH);

export const listing: Workload = {
  title: 'listing a deep tree',
  async run(settings) {
    const { seconds, peers } = settings;
    const folder = await treeFolder();
    const expected = summarizeFiles(wantedFiles(folder));
    const jobFor = (prefix: string): Omit<Job, 'variant'> => ({
      folder,
      patterns: [`${prefix}*.txt`, `${prefix}*.log`],
      seconds: (2 * seconds) / 3,
    });
    const node = (name: string, variant: Job['variant'], prefix = STARS): Contender => ({
      name,
      run: async () =>
        checked(await runNode<Job>('listing', { ...jobFor(prefix), variant }), expected),
    });
    const results = await runRounds(
      [
        node('**millrace**', 'millrace'),
        node('globby', 'globby'),
        node('globbySync', 'globbySync'),
        node('millrace, one `**`', 'millrace', '**/'),
        node('millrace, sixteen `**`', 'millrace', '**/'.repeat(DEPTH)),
        ...peersOf(peers, 'tf.data').map((peer): Contender => ({
          name: 'tf.data',
          runsOnce: true,
          run: async () =>
            checked(await peer.run({ ...jobFor(STARS), workload: 'listing' }), expected),
        })),
      ],
      settings,
    );
    const [millrace, globby, globbySync, one, sixteen, tfData = NaN] = results.map(
      ({ medians }) => medians.listMs,
    );
    return {
      columns: { listMs: 'Listing, ms', firstMs: 'First listing, ms', peakRss: 'Peak RSS, MiB' },
      results,
      targets: [
        { name: 'Speed against tf.data', measured: tfData / millrace, goal: ['at least', 10, 'x'] },
        {
          name: 'Time against the faster globby',
          measured: millrace / Math.min(globby, globbySync),
          goal: ['at most', 1.3, 'x'],
        },
        {
          name: 'Time of sixteen `**` against one',
          measured: sixteen / one,
          goal: ['at most', 1.1, 'x'],
        },
      ],
    };
  },
};
