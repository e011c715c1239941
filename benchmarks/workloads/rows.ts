import type { RowJob } from '../contenders/row-job.ts';
import { describePart, type Part } from '../data/parts.ts';
import { jsonLinesPart, parquetPart } from '../data/rows.ts';
import { runRounds } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import type { Settings } from '../harness/settings.ts';
import { COLUMNS, nodeContenders } from './files.ts';

interface Definition {
  readonly title: string;
  readonly format: RowJob['variant'];
  readonly find: (settings: Settings) => Promise<Part>;
  readonly loopName: string;
}

function rows({ title, format, find, loopName }: Definition): Workload {
  return {
    title,
    async run(settings) {
      const part = await find(settings);
      const extent = { seconds: settings.seconds };
      const results = await runRounds(
        [
          nodeContenders<RowJob>('rows-millrace', part, extent)('**millrace**', format),
          nodeContenders<RowJob>('rows-loop', part, extent)(loopName, format),
        ],
        settings,
      );
      return {
        note: describePart(part),
        columns: COLUMNS,
        results,
        targets: [
          {
            name: 'Rate against the loop',
            measured: results[0].medians.rate / results[1].medians.rate,
            goal: ['at least', 1.5, 'x'],
          },
        ],
      };
    },
  };
}

export const jsonLines = rows({
  title: 'JSON Lines to typed batches',
  format: 'jsonl',
  find: jsonLinesPart,
  loopName: 'readline and `JSON.parse` loop',
});

export const parquet = rows({
  title: 'Parquet to typed batches',
  format: 'parquet',
  find: parquetPart,
  loopName: 'hyparquet loop',
});
