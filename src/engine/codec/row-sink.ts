import type { Allocator } from '../../tensor/dtypes.ts';
import { builderFor, type ColumnBuilder } from '../../tensor/table/builder.ts';
import type { Column } from '../../tensor/table/column.ts';
import { gather } from '../../tensor/table/gather.ts';
import { RowList } from '../../tensor/table/row-list.ts';
import { isRow, type Row } from '../../tensor/table/row.ts';
import { select } from '../../tensor/table/selection.ts';

/** Collects a parcel's table, either from rows or from values. */
export class RowSink {
  readonly given: (Row | RowList)[] = [];
  /** Those of the values. */
  bytes = 0;
  #builder: ColumnBuilder | undefined;

  get isEmpty(): boolean {
    return this.given.length === 0 && this.#builder === undefined;
  }

  /** Takes the value if it is small, and like the first that was taken. */
  addValue(value: unknown): boolean {
    const builder = this.#builder ?? (typeof value === 'object' ? builderFor(value) : undefined);
    if (!builder?.fits(value)) return false;
    this.#builder = builder;
    this.bytes += builder.add(value);
    return true;
  }

  finish(allocate: Allocator): Column {
    return this.#builder?.finish() ?? gather(select(this.#joined()), allocate);
  }

  #joined(): RowList {
    const { given } = this;
    if (given.every(isRow)) return RowList.from(given);
    return RowList.join(given.map((rows) => (isRow(rows) ? RowList.from([rows]) : rows)));
  }
}
