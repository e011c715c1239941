import type { Collation } from './collation.ts';
import { allocateOwned, type Allocator } from './dtypes.ts';
import { Field } from './field.ts';
import { stackRows } from './stack-rows.ts';
import { stackScalars, stackValues } from './stack-values.ts';
import { isRowList, RowList } from './table/row-list.ts';
import { isRow, valueOf } from './table/row.ts';
import { select } from './table/selection.ts';

/** Stacks elements into one batch, field by field. */
export function collate(
  elements: readonly unknown[] | RowList,
  collation: Collation,
  allocate: Allocator = allocateOwned,
): unknown {
  const field = new Field(collation, allocate);
  if (isRowList(elements)) return stackRows(select(elements), field);
  if (areNumbers(elements)) return stackScalars(elements, 'float64', field);
  if (!elements.some(isRow)) return stackValues(elements, field);
  return elements.every(isRow)
    ? stackRows(select(RowList.from(elements)), field)
    : stackValues(elements.map(valueOf), field);
}

function areNumbers(elements: readonly unknown[]): boolean {
  for (let i = 0; i < elements.length; i++) if (typeof elements[i] !== 'number') return false;
  return elements.length > 0;
}
