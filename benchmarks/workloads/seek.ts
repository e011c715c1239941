import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Job } from '../contenders/seek.ts';
import { describePart, joinedPart } from '../data/parts.ts';
import { jsonLinesPart } from '../data/rows.ts';
import type { Report } from '../harness/job.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { FACTOR } from './scale.ts';

const TINY_ROWS = 100;

/** Saves at 99% of a file that ends with `lines`, and gives a function that restores there. */
async function restorer(
  file: string,
  count: number,
  lines: readonly string[],
  checkpoint: string,
): Promise<() => Promise<Report>> {
  const left = Math.round(count / 100);
  const job = { file, element: count - left, checkpoint };
  const tail = crc32(lines.slice(-left).join(''));
  await runNode<Job>('seek', { ...job, action: 'save' });
  return async () => checked(await runNode<Job>('seek', { ...job, action: 'restore' }), { tail });
}

export const seek: Workload = {
  title: 'restoring at 99% of 1 GB of JSON Lines',
  async run(settings, scratch) {
    const small = await jsonLinesPart();
    const large = await joinedPart(small, 'jsonl', FACTOR);
    const lines = readFileSync(small.files[0], 'utf8').split(/(?<=\n)/);
    const tiny = join(scratch, 'tiny.jsonl');
    writeFileSync(tiny, lines.slice(-TINY_ROWS).join(''));
    const inTiny = await restorer(tiny, TINY_ROWS, lines, join(scratch, 'tiny'));
    const inLarge = await restorer(
      large.files[0],
      large.expected.count,
      lines,
      join(scratch, 'large'),
    );

    async function run(): Promise<Report> {
      // Nearly all that a restore in the tiny file reads is the modules that the threads load.
      const modules = (await inTiny()).firstBytes;
      const report = await inLarge();
      return {
        ...report,
        firstMb: (report.firstBytes - modules) / 1e6,
        allMb: (report.allBytes - modules) / 1e6,
        modulesMb: modules / 1e6,
      };
    }
    const results = await runRounds([{ name: 'millrace', run }], settings);
    return {
      note: `${describePart(large)} The rows after the restore are checked byte for byte.`,
      columns: {
        firstMb: 'Read for the first row, MB',
        allMb: 'Read to the end, MB',
        modulesMb: 'Taken off for modules, MB',
        restoreMs: 'First row, ms',
        bytes: 'Checkpoint bytes',
      },
      results,
      targets: [
        {
          name: 'Read for the first row',
          measured: results[0].medians.firstMb,
          goal: ['at most', 5, ' MB'],
        },
      ],
    };
  },
};
