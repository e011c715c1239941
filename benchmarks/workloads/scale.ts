import { describePart, findPart, joinedPart, type Part } from '../data/parts.ts';
import { jsonLinesPart } from '../data/rows.ts';
import { runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import type { Settings } from '../harness/settings.ts';
import type { Section } from '../harness/table.ts';
import { COLUMNS, nodeContenders } from './files.ts';

export const FACTOR = 10;

interface Comparison {
  readonly program: string;
  readonly variant: string;
  readonly small: Part;
  readonly large: Part;
}

async function compare(
  { program, variant, small, large }: Comparison,
  settings: Settings,
): Promise<Section> {
  const reading = (name: string, part: Part, passes: number): Contender =>
    nodeContenders(program, part, { passes })(`millrace, ${name}`, variant);
  const results = await runRounds(
    [
      reading('the small file', small, 1),
      reading('the small file ten times', small, FACTOR),
      reading('the large file', large, 1),
    ],
    settings,
  );
  const [once, repeated, whole] = results.map(({ medians }) => medians);
  return {
    note: `Small: ${describePart(small)} Large: ${describePart(large)}`,
    columns: { rate: COLUMNS.rate, peakRss: COLUMNS.peakRss },
    results,
    targets: [
      {
        // Start-up slows a single short pass, which would flatter the large file.
        name: 'Rate against the small file ten times',
        measured: whole.rate / repeated.rate,
        goal: ['at least', 0.9, 'x'],
      },
      {
        name: 'Peak RSS against the small file',
        measured: whole.peakRss / once.peakRss,
        goal: ['at most', 1.1, 'x'],
      },
    ],
  };
}

export const scaleJsonLines: Workload = {
  title: 'ten times the JSON Lines',
  async run(settings) {
    const small = await jsonLinesPart();
    const large = await joinedPart(small, 'jsonl', FACTOR);
    return compare({ program: 'rows-millrace', variant: 'jsonl', small, large }, settings);
  },
};

export const scaleCsv: Workload = {
  title: 'ten times the CSV',
  async run(settings) {
    const part = await findPart('csv', settings);
    const [small, large] = [
      await joinedPart(part, 'csv', 1),
      await joinedPart(part, 'csv', FACTOR),
    ];
    return compare({ program: 'csv', variant: 'sequential', small, large }, settings);
  },
};
