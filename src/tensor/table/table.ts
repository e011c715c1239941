import { weigh } from '../weigh.ts';
import type { Column } from './column.ts';
import type { Table } from './row.ts';

export function tableOf(column: Column, sourceOf?: Table['sourceOf'], isReceived = false): Table {
  const { length } = column;
  const rowBytes = weighColumn(column) / Math.max(1, length);
  return { column, rowBytes, unspent: isReceived ? length : undefined, sourceOf };
}

/** `weigh` would only sample the fields of a record, which may differ widely. */
export function weighColumn(column: Column): number {
  if (column.kind !== 'record') return weigh(column);
  return column.fields.reduce((bytes, field) => bytes + weighColumn(field), 0);
}
