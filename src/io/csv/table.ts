import { invalidArgument, show } from '../../errors.ts';
import { isTabSeparated, type HeadRow, type Sample } from './head.ts';
import { hasNames } from './names.ts';
import { isNumber } from './numbers.ts';
import type { CsvOptions } from './options.ts';

/** One way to see a file's head. `rows` starts with the header, if there is one. */
interface Reading extends Sample {
  /** The share of those rows that are as wide as the first, and 0 for a single column. */
  readonly agreement: number;
  readonly hasTitle: boolean;
  /** A later row that may be the real header. */
  readonly rival?: HeadRow | undefined;
}

/** Chooses the delimiter and drops any title. What is in doubt is an error that names an option. */
export function findTable(samples: readonly Sample[], options: CsvOptions, path: string): Sample {
  const hasHeader = options.header !== false;
  const looksForTitle = hasHeader && options.skipLines === undefined;
  const readings = samples.map((sample) => (looksForTitle ? belowTitle(sample) : asItIs(sample)));
  readings.sort((a, b) => rank(b) - rank(a));
  const wanted = options.columns && Object.keys(options.columns);
  if (hasHeader && wanted) return findByNames(readings, samples, wanted) ?? readings[0];
  if (wanted && wanted.length > 1) {
    const fitting = readings.filter(({ rows }) => commonLength(rows) === wanted.length);
    if (fitting.length > 0) return untied(fitting, options, path);
  }
  const table = untied(readings, options, path);
  const rival = table.rival ?? (looksForTitle ? headerBelowWideTitle(table.rows) : undefined);
  if (rival === undefined) return table;
  const { line } = rival.start;
  throw invalidArgument(
    `the header may be line ${table.rows[0].start.line}, or line ${line} with a title above it. ` +
      `Set skipLines to ${table.rows[0].start.line - 1} or ${line - 1}, or name the columns.`,
  );
}

/** A table from the first row that all rows agree with is best. Next comes one below a plain title. */
function rank({ agreement, hasTitle, rival }: Reading): number {
  if (hasTitle) return agreement * 0.999;
  return rival === undefined || rival.extent === 1 ? agreement : 0.5;
}

function untied(readings: readonly Reading[], options: CsvOptions, path: string): Reading {
  const [best] = readings;
  if (rank(best) === 0 || (best.delimiter === '\t' && isTabSeparated(path))) return best;
  let tied = readings.filter((reading) => rank(reading) === rank(best));
  if (tied.length > 1) tied = tied.filter(({ delimiter }) => delimiter !== options.decimal);
  // Names seldom hold another delimiter, and hardly ever more of it than of the real one.
  const widthOf = ({ rows }: Reading) => (options.header === false ? 0 : rows[0].extent);
  const [first, second] = tied.toSorted((a, b) => widthOf(b) - widthOf(a));
  if (second === undefined || widthOf(first) > widthOf(second)) return first;
  throw invalidArgument(
    `its fields may be separated by ${show(first.delimiter)} or by ${show(second.delimiter)}. ` +
      'Set the delimiter option.',
  );
}

function findByNames(
  readings: readonly Reading[],
  samples: readonly Sample[],
  wanted: readonly string[],
): Sample | undefined {
  const isHeader = (row: HeadRow | undefined) => row !== undefined && hasNames(wanted, row.cells);
  for (const { delimiter, rows, rival } of readings) {
    if (isHeader(rival)) return { delimiter, rows: rows.slice(rows.indexOf(rival!)) };
    if (isHeader(rows[0]) && (rows[0].cells.length > 1 || delimiter === samples[0].delimiter)) {
      return { delimiter, rows };
    }
  }
  for (const { delimiter, rows } of samples) {
    const index = rows.findIndex(isHeader);
    if (index === -1) continue;
    // A single name may be a value in a table whose header lacks it.
    const { extent, isSetApart } = rows[index];
    const isBelowTable = rows.slice(0, index).some((row) => row.extent >= extent);
    if (wanted.length > 1 || isSetApart || !isBelowTable) {
      return { delimiter, rows: rows.slice(index) };
    }
  }
  return undefined;
}

function asItIs({ delimiter, rows }: Sample): Reading {
  const [first] = rows;
  const agreeing = rows.filter(
    ({ cells, extent, fault }) =>
      fault === undefined && cells.length >= first.extent && extent <= first.cells.length,
  );
  const agreement = first?.cells.length > 1 ? agreeing.length / rows.length : 0;
  return { delimiter, rows, agreement, hasTitle: false };
}

function belowTitle(sample: Sample): Reading {
  const { delimiter, rows } = sample;
  const whole = asItIs(sample);
  const index = indexOfLaterHeader(rows);
  if (index < 1 || isNumber(rows[index].cells[0])) return whole;
  const table = rows.slice(index);
  const above = rows.slice(0, index);
  const [header] = table;
  const namesNumbers = wordsAboveNumbers(table).size > 0;
  // In a single column, a gap is more often a missing value.
  if (header.extent === 1) return namesNumbers ? { ...whole, rival: header } : whole;
  const isLone = (row: HeadRow) => row.extent === 1;
  const isComment = (row: HeadRow) => row.cells[0].startsWith('#');
  const isTitle =
    (isLone(rows[0]) && header.isSetApart) ||
    (above.every(isLone) && (namesNumbers || above.every(isComment))) ||
    (header.isSetApart && namesNumbers && above.every((row) => row.extent < header.extent));
  if (isTitle && table.length > 1) return { ...asItIs({ delimiter, rows: table }), hasTitle: true };
  return isLone(rows[0]) || namesNumbers ? { ...whole, rival: header } : whole;
}

/** The first row that fills the table's width, or else one that a gap sets apart from the first. */
function indexOfLaterHeader(rows: readonly HeadRow[]): number {
  const length = commonLength(rows);
  const width = Math.max(...rows.map((row) => (row.cells.length === length ? row.extent : 0)));
  const index = rows.findIndex((row) => row.extent === width);
  const hasGap = rows.length > 3 && rows[1].isSetApart && !rows[2].isSetApart;
  return index === 0 && hasGap && !rows[1].cells.slice(0, width).includes('') ? 1 : index;
}

/** A title may reach the table's last column, so that only what the cells hold gives it away. */
function headerBelowWideTitle(rows: readonly HeadRow[]): HeadRow | undefined {
  if (rows.length < 3) return undefined;
  const [first] = rows;
  const width = Math.max(...rows.map(({ extent }) => (extent > first.cells.length ? 0 : extent)));
  // The columns of an index come first and have no names, so those are no gap.
  const hasGap = ({ cells }: HeadRow) => cells.slice(cells.findIndex(Boolean), width).includes('');
  const isMostlyEmpty = ({ cells }: HeadRow) => cells.filter(Boolean).length * 2 < width;
  if (hasGap(first) && isMostlyEmpty(first)) return rows.find((row) => !isMostlyEmpty(row));

  const index = rows.findIndex(({ cells }, i) => i > 0 && cells.some(isNumber)) - 1;
  if (index < 1 || rows[index].extent !== width || rows[index].cells.slice(1, width).includes(''))
    return undefined;
  // One word above numbers may only stand for a missing value.
  return wordsAboveNumbers(rows.slice(index)).size > (hasGap(first) ? 0 : 1)
    ? rows[index]
    : undefined;
}

/** The first row's words that have only numbers below them. None if it holds a number itself. */
function wordsAboveNumbers([first, ...others]: readonly HeadRow[]): Set<string> {
  if (first.cells.some(isNumber)) return new Set();
  const body = others.filter(({ cells }) => cells.length >= first.extent);
  return new Set(
    first.cells.filter((name, field) => {
      const values = body.map(({ cells }) => cells[field]).filter(Boolean);
      return name !== '' && values.length > 0 && values.every(isNumber);
    }),
  );
}

/** The number of cells that most rows have. Of equally common ones, the first seen wins. */
export function commonLength(rows: readonly HeadRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return [...counts].find(([, count]) => count === most)?.[0] ?? 0;
}
