import type { ErrorSource } from '../../errors.ts';
import { valueAt, type Column } from './column.ts';

/** A column whose rows are on their way through a pipeline. */
export interface Table {
  readonly column: Column;
  /** The mean size of a row. */
  readonly rowBytes: number;
  /** How many rows `spend` has not had. Set only if it came in a parcel, and so owns its memory. */
  unspent?: number | undefined;
  /** Where in a file a row was read. */
  readonly sourceOf: ((row: number) => ErrorSource) | undefined;
}

const BRAND = Symbol.for('millrace.row');

/**
 * Stands for an element until something needs its value, which `batch` never does. The planner
 * keeps rows from every operator that looks at elements, and from the consumer.
 */
export class Row {
  declare readonly table: Table;
  declare readonly index: number;

  constructor(table: Table, index: number) {
    this.table = table;
    this.index = index;
  }

  static {
    Object.defineProperty(this.prototype, BRAND, { value: true });
  }
}

export function isRow(value: unknown): value is Row {
  if (typeof value !== 'object' || value === null) return false;
  return value instanceof Row || (value as never)[BRAND] === true;
}

/** The element itself, whether or not a row stands for it. */
export function valueOf(element: unknown): unknown {
  return isRow(element) ? valueAt(element.table.column, element.index) : element;
}
