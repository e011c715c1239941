import { valueAt, type Column, type RecordColumn } from './column.ts';
import type { Row, Table } from './row.ts';

/** Rows of any number of columns. The `i`th is row `rows[i]` of the column `sources[i]`. */
export interface Selection<Of extends Column = Column> {
  readonly length: number;
  readonly columns: readonly Of[];
  readonly sources: readonly number[];
  readonly rows: readonly number[];
  /** Where each run of neighbouring rows ends, if the runs are long enough to be copied as such. */
  readonly runs: readonly number[] | undefined;
}

const LONG_RUN = 32;

export function select(given: readonly Row[]): Selection {
  const { length } = given;
  const numbers = new Map<Table, number>();
  const sources = new Array<number>(length);
  const rows = new Array<number>(length);
  for (let i = 0; i < length; i++) {
    const { table, index } = given[i];
    let source = i > 0 && given[i - 1].table === table ? sources[i - 1] : numbers.get(table);
    if (source === undefined) numbers.set(table, (source = numbers.size));
    sources[i] = source;
    rows[i] = index;
  }
  const columns = Array.from(numbers.keys(), ({ column }) => column);
  return { length, columns, sources, rows, runs: runsOf(sources, rows) };
}

function runsOf(sources: readonly number[], rows: readonly number[]): number[] | undefined {
  const ends: number[] = [];
  for (let end = 1; end <= rows.length; end++) {
    const goesOn = end < rows.length && sources[end] === sources[end - 1];
    if (goesOn && rows[end] === rows[end - 1] + 1) continue;
    if (ends.push(end) * LONG_RUN > rows.length) return undefined;
  }
  return ends;
}

export function fieldOf(records: Selection<RecordColumn>, field: number): Selection {
  return { ...records, columns: records.columns.map(({ fields }) => fields[field]) };
}

/** Whether all of the columns are of this kind, and lay out their rows alike. */
export function isAll<Kind extends Column['kind']>(
  kind: Kind,
  selection: Selection,
): selection is Selection<Extract<Column, { kind: Kind }>> {
  const [first] = selection.columns;
  return first.kind === kind && selection.columns.every((column) => areAlike(first, column));
}

function areAlike(a: Column, b: Column): boolean {
  if (a.kind === 'record') return b.kind === 'record' && areEqual(a.names, b.names);
  if (a.kind === 'ragged') return b.kind === 'ragged' && a.form === b.form && a.dtype === b.dtype;
  if (a.kind !== 'fixed') return a.kind === b.kind;
  return b.kind === 'fixed' && a.dtype === b.dtype && areEqual(a.shape, b.shape);
}

const areEqual = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((item, i) => item === b[i]);

export function valuesOf({ length, columns, sources, rows }: Selection): unknown[] {
  const values = new Array<unknown>(length);
  for (let i = 0; i < length; i++) values[i] = valueAt(columns[sources[i]], rows[i]);
  return values;
}
