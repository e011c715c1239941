import { dtypeOfArray, dtypeOfScalar, type DType } from './dtypes.ts';

/** More dimensions than this can only come from an array that contains itself. */
const MAX_RANK = 32;

/** A scalar, or nested lists of them, laid out row by row. */
export interface Flattened {
  /** By the JavaScript type of the entries; undefined if there are none. */
  readonly dtype: DType | undefined;
  readonly shape: readonly number[];
  readonly values: ArrayLike<unknown>;
}

/** Why nested lists are no tensor: rows differ in length, or entries are not of one scalar type. */
export type Irregularity = 'ragged' | 'mixed';

export function flatten(nested: unknown): Flattened | Irregularity {
  const shape: number[] = [];
  let level: unknown[] = [nested];
  let isRagged = false;
  while (Array.isArray(level[0])) {
    const { length } = level[0];
    if (shape.push(length) > MAX_RANK) return 'mixed';
    for (const row of level) if (!Array.isArray(row)) return 'mixed';
    const rows = level as unknown[][];
    isRagged ||= rows.some((row) => row.length !== length);
    level = rows.length === 1 ? rows[0] : join(rows);
  }
  const dtype = dtypeOfScalar(level[0]);
  if (level.length > 0 && dtype === undefined) return 'mixed';
  for (const value of level) if (dtypeOfScalar(value) !== dtype) return 'mixed';
  return isRagged ? 'ragged' : { dtype, shape, values: level };
}

/** `flat()` would close up holes, and so leave the end of a tensor unwritten. */
function join(rows: readonly (readonly unknown[])[]): unknown[] {
  const joined: unknown[] = [];
  for (const row of rows) for (const item of row) joined.push(item);
  return joined;
}

/** A typed array as a vector, and undefined for anything else. */
export function flattenTypedArray(value: unknown): Flattened | undefined {
  const dtype = dtypeOfArray(value);
  const values = value as ArrayLike<unknown>;
  return dtype && { dtype, shape: [values.length], values };
}

export function sizeOf(shape: readonly number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

export function formatShape(shape: readonly (number | null)[]): string {
  return `[${shape.map((length) => length ?? '?').join(', ')}]`;
}
