import type { Result } from './rounds.ts';

export interface Target {
  readonly name: string;
  /** NaN or undefined where this platform cannot measure it. */
  readonly measured: number | undefined;
  readonly goal: readonly [relation: keyof typeof RELATIONS, limit: number, unit: string];
}

export interface Section {
  readonly note?: string;
  /** Headings by report key. The first column also shows the range of the rounds. */
  readonly columns: Readonly<Record<string, string>>;
  readonly results: readonly Result[];
  readonly targets: readonly Target[];
}

const RELATIONS = {
  'at least': (measured: number, limit: number): boolean => measured >= limit,
  'at most': (measured: number, limit: number): boolean => measured <= limit,
  under: (measured: number, limit: number): boolean => measured < limit,
};

export function formatSection({ note, columns, results, targets }: Section): string {
  const keys = Object.keys(columns);
  const figures = formatTable(
    ['Contender', ...Object.values(columns)],
    results.filter(({ runs }) => runs.length > 0).map((result) => figureRow(result, keys)),
  );
  const verdicts = formatTable(['Target', 'Goal', 'Measured', 'Met'], targets.map(targetRow));
  return [note, figures, verdicts].filter((part) => part !== undefined).join('\n\n');
}

function figureRow({ name, medians, runs }: Result, keys: readonly string[]): string[] {
  const [first, ...others] = keys.map((key) => formatNumber(medians[key]));
  const values = runs.map((run) => run[keys[0]]);
  const [lowest, highest] = [Math.min(...values), Math.max(...values)].map(formatNumber);
  return [name, lowest === highest ? first : `${first} (${lowest} to ${highest})`, ...others];
}

function targetRow({ name, measured = NaN, goal: [relation, limit, unit] }: Target): string[] {
  const goal = `${relation} ${limit}${unit}`;
  if (Number.isNaN(measured)) return [name, goal, 'not measured', '-'];
  const isMet = RELATIONS[relation](measured, limit);
  return [name, goal, formatNumber(measured) + unit, isMet ? 'yes' : '**no**'];
}

export function formatNumber(value = NaN): string {
  if (Number.isNaN(value)) return '-';
  if (value >= 1e6) return `${formatNumber(value / 1e6)}M`;
  const digits = value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return value.toLocaleString('en-US', digits);
}

function formatTable(headings: readonly string[], rows: readonly string[][]): string {
  const widths = headings.map((heading, column) =>
    Math.max(heading.length, ...rows.map((row) => row[column].length)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
