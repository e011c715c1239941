import { storeValuesAt, type Column, type RecordColumn } from './column.ts';
import type { RowList } from './row-list.ts';
import type { Table } from './row.ts';

/** The runs of a `RowList`, in any one field. `sources` says which of the columns each lies in. */
export interface Selection<Of extends Column = Column> {
  readonly length: number;
  readonly columns: readonly Of[];
  readonly sources: readonly number[];
  readonly starts: readonly number[];
  readonly cuts: readonly number[];
}

export function select({ length, tables, starts, cuts }: RowList): Selection {
  const numbers = new Map<Table, number>();
  const columns: Column[] = [];
  const sources: number[] = [];
  for (const table of tables) {
    let source = numbers.get(table);
    if (source === undefined) numbers.set(table, (source = columns.push(table.column) - 1));
    sources.push(source);
  }
  return { length, columns, sources, starts, cuts };
}

export function fieldOf(records: Selection<RecordColumn>, field: number): Selection {
  const { length, columns, sources, starts, cuts } = records;
  return { length, columns: columns.map(({ fields }) => fields[field]), sources, starts, cuts };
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
  if (a === b) return true;
  if (a.kind === 'record') return b.kind === 'record' && areEqual(a.names, b.names);
  if (a.kind === 'ragged') return b.kind === 'ragged' && a.form === b.form && a.dtype === b.dtype;
  if (a.kind !== 'fixed') return a.kind === b.kind;
  return b.kind === 'fixed' && a.dtype === b.dtype && areEqual(a.shape, b.shape);
}

const areEqual = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((item, i) => item === b[i]);

export function valuesOf({ length, columns, sources, starts, cuts }: Selection): unknown[] {
  const values = new Array<unknown>(length);
  for (let run = 0, at = 0; run < cuts.length; at = cuts[run++]) {
    storeValuesAt(columns[sources[run]], starts[run], values, at, cuts[run]);
  }
  return values;
}
