import type { Collation } from './collation.ts';
import { allocateOwned, type Allocator } from './dtypes.ts';
import { Field } from './field.ts';
import { stackRows } from './stack-rows.ts';
import { stackValues } from './stack-values.ts';
import { isRow, valueOf } from './table/row.ts';
import { select } from './table/selection.ts';

/** Stacks elements into one batch, field by field. */
export function collate(
  elements: readonly unknown[],
  collation: Collation,
  allocate: Allocator = allocateOwned,
): unknown {
  const field = new Field(collation, allocate);
  if (!elements.some(isRow)) return stackValues(elements, field);
  return elements.every(isRow)
    ? stackRows(select(elements), field)
    : stackValues(elements.map(valueOf), field);
}
