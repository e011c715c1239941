import { invalidArgument, show } from '../errors.ts';
import { ARRAY_CLASSES, dtypeOfArray, type TypedArray } from './dtypes.ts';
import { mapLeaves, specOf, specOfAll, type ElementSpec } from './spec.ts';
import {
  checkNesting,
  describePath,
  extendPath,
  isRecord,
  mapFields,
  MAX_NESTING,
  type FieldPath,
} from './structure.ts';
import { isTensor, rowOf, Tensor } from './tensor.ts';

/** A value seen as its slices along the first dimension. */
export interface Rows {
  readonly length: number;
  readonly at: (row: number) => unknown;
  readonly spec: () => ElementSpec;
}

export interface Slicing {
  /** Whether an array is a tuple of columns. Otherwise it is a list of rows. */
  readonly isTuple: (array: readonly unknown[]) => boolean;
  /** Gives a vector's entries as tensors of rank 0, which remember their dtype. */
  readonly keepDType?: boolean;
}

/** What `batch` makes of tuples: arrays with nothing but tensors at their leaves. */
export function holdsOnlyTensors(value: unknown, depth = 0): boolean {
  if (isTensor(value)) return true;
  if (depth > MAX_NESTING || (!Array.isArray(value) && !isRecord(value))) return false;
  const parts = Object.values(value);
  return parts.length > 0 && parts.every((part) => holdsOnlyTensors(part, depth + 1));
}

export function rowsOf(value: unknown, slicing: Slicing, path: FieldPath = '', depth = 0): Rows {
  checkNesting(depth, 'The value to slice');
  if (isTensor(value) && value.shape.length > 0) return tensorRows(value, slicing);
  const dtype = dtypeOfArray(value);
  if (dtype !== undefined && !Buffer.isBuffer(value)) {
    const { buffer, byteOffset, length } = value as TypedArray;
    // A clamped array, or one from another realm, is not of the class that a tensor takes.
    const data = new ARRAY_CLASSES[dtype](buffer, byteOffset, length);
    return tensorRows(new Tensor(dtype, data), slicing);
  }
  if (Array.isArray(value) && !slicing.isTuple(value)) {
    return { length: value.length, at: (row) => value[row], spec: () => specOfAll(value) };
  }
  if (Array.isArray(value)) {
    const columns = value.map((part, item) =>
      rowsOf(part, slicing, extendPath(path, item), depth + 1),
    );
    return {
      length: commonLength([...columns.entries()], path),
      at: (row) => columns.map((column) => column.at(row)),
      spec: () => columns.map((column) => column.spec()),
    };
  }
  if (isRecord(value) && Object.keys(value).length > 0) {
    const columns = mapFields(value, (part, key) =>
      rowsOf(part, slicing, extendPath(path, key), depth + 1),
    );
    return {
      length: commonLength(Object.entries(columns), path),
      at: (row) => mapFields(columns, (column) => column.at(row)),
      spec: () => mapFields(columns, (column) => column.spec()),
    };
  }
  throw invalidArgument(
    `Cannot slice ${describePath(path, 'the value')}: ${show(value)} has no first dimension. ` +
      'It takes an array, a tensor, or a record of these.',
  );
}

export function rowSpec(spec: ElementSpec): ElementSpec {
  return mapLeaves(spec, ({ dtype, shape }) => ({ dtype, shape: shape.slice(1) }));
}

function tensorRows(tensor: Tensor, { keepDType }: Slicing): Rows {
  const isWrapped = keepDType === true && tensor.shape.length === 1;
  return {
    length: tensor.shape[0],
    at: (row) =>
      isWrapped
        ? new Tensor(tensor.dtype, tensor.data.slice(row, row + 1), [])
        : rowOf(tensor, row),
    spec: () => rowSpec(specOf(tensor)),
  };
}

function commonLength(columns: readonly [string | number, Rows][], path: FieldPath): number {
  const [firstKey, { length }] = columns[0];
  const odd = columns.find(([, column]) => column.length !== length);
  if (odd === undefined) return length;
  throw invalidArgument(
    `Cannot slice columns of unequal length: "${extendPath(path, firstKey)}" has ${length} rows, ` +
      `but "${extendPath(path, odd[0])}" has ${odd[1].length}.`,
  );
}
