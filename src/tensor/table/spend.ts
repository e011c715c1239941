import { OWN_BUFFER_BYTES } from '../copy.ts';
import { free } from '../free.ts';
import type { Column } from './column.ts';
import { isRowList } from './row-list.ts';
import type { Table } from './row.ts';

/**
 * These elements, or batches of them, have been copied and will not be read again. A block of records
 * is freed when all of its rows have. It lives too long for a minor collection to do that, and the
 * full ones cost more than parsing it. Only a `RowList` counts: a row whose value anything has seen
 * goes on as a `Row`, and so keeps its block. `keepsBytes` is for a batch, whose byte strings are views.
 */
export function spend(elements: unknown, { keepsBytes = false } = {}): void {
  const spent: ArrayBuffer[] = [];
  for (const rows of Array.isArray(elements) ? elements : [elements]) {
    if (!isRowList(rows)) continue;
    const { tables, cuts } = rows;
    for (let run = 0, at = 0; run < cuts.length; at = cuts[run++]) {
      const table = tables[run];
      if (table.unspent === undefined || (keepsBytes && isBytes(table.column))) continue;
      if ((table.unspent -= cuts[run] - at) === 0) spent.push(...ownBufferOf(table));
    }
  }
  free(spent);
}

const isBytes = (column: Column): boolean => column.kind === 'ragged' && column.form === 'bytes';

/** A parcel gives each large array a buffer to itself. */
function ownBufferOf({ column }: Table): ArrayBuffer[] {
  if (column.kind !== 'ragged') return [];
  const { buffer, byteLength } = column.data;
  const isOwn = byteLength >= OWN_BUFFER_BYTES && byteLength === buffer.byteLength;
  return isOwn && buffer instanceof ArrayBuffer ? [buffer] : [];
}
