import { valueAt, type Column, type RecordColumn } from './column.ts';
import type { Row, Table } from './row.ts';

/** Run `i` is `counts[i]` consecutive rows of the column `sources[i]`, from `firsts[i]` on. */
export interface Runs {
  readonly length: number;
  readonly sources: readonly number[];
  readonly firsts: readonly number[];
  readonly counts: readonly number[];
}

/** Rows of any number of columns, in order. */
export interface Selection<Of extends Column = Column> extends Runs {
  readonly columns: readonly Of[];
}

export function select(rows: readonly Row[]): Selection {
  const numbers = new Map<Table, number>();
  const [sources, firsts, counts]: number[][] = [[], [], []];
  for (let start = 0, end = 1; start < rows.length; start = end++) {
    const { table, index } = rows[start];
    while (end < rows.length && rows[end].table === table) {
      if (rows[end].index !== index + end - start) break;
      end++;
    }
    let source = numbers.get(table);
    if (source === undefined) numbers.set(table, (source = numbers.size));
    sources.push(source);
    firsts.push(index);
    counts.push(end - start);
  }
  const columns = Array.from(numbers.keys(), ({ column }) => column);
  return { length: rows.length, sources, firsts, counts, columns };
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

export function valuesOf(
  { length, sources, firsts, counts, columns }: Selection,
  read: (column: never, row: number) => unknown = valueAt,
): unknown[] {
  const values = new Array<unknown>(length);
  for (let run = 0, at = 0; run < sources.length; run++) {
    const column = columns[sources[run]] as never;
    for (let i = 0; i < counts[run]; i++) values[at++] = read(column, firsts[run] + i);
  }
  return values;
}
