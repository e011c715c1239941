import { invalidArgument, show } from '../errors.ts';
import { storeValues } from './convert.ts';
import {
  allocateOwned,
  ARRAY_CLASSES,
  asBuffer,
  checkDType,
  DTYPES,
  isPacked,
  type Allocator,
  type DType,
  type Scalar,
  type TensorData,
  type TypedArray,
} from './dtypes.ts';
import { flatten, flattenTypedArray, formatShape, sizeOf } from './nested.ts';

/** A value, or lists of such to any depth. */
export type Nested<T> = T | readonly Nested<T>[];

const BRAND = Symbol.for('millrace.tensor');

/** A dense array of any rank: flat, row-major `data` with a `dtype` and a `shape`. */
export class Tensor<D extends DType = DType> {
  readonly dtype: D;
  readonly shape: readonly number[];
  readonly data: TensorData[D];

  /** Wraps `data` without copying it. The shape defaults to a vector's. */
  constructor(dtype: D, data: TensorData[D], shape?: readonly number[]) {
    checkData(dtype, data);
    if (shape !== undefined) checkShape(shape, data.length);
    this.dtype = dtype;
    this.shape = shape ?? [data.length];
    this.data = data;
  }

  /** Copies a scalar, nested lists or a typed array. The dtype defaults to the JavaScript type's. */
  static from<D extends DType>(
    nested: Nested<number | bigint | boolean | string | Uint8Array> | TypedArray,
    dtype: D,
  ): Tensor<D>;
  static from(nested: Nested<number>): Tensor<'float64'>;
  static from(nested: Nested<bigint>): Tensor<'int64'>;
  static from(nested: Nested<boolean>): Tensor<'bool'>;
  static from(nested: Nested<string>): Tensor<'string'>;
  static from(nested: Nested<Uint8Array> | TypedArray): Tensor;
  static from(nested: unknown, dtype?: DType): Tensor {
    const flat = (dtype !== 'bytes' && flattenTypedArray(nested)) || flatten(nested);
    if (typeof flat === 'string') {
      const need = flat === 'ragged' ? 'rows of equal length' : 'entries of one scalar type';
      throw invalidArgument(`A tensor needs ${need}, but got ${show(nested)}.`);
    }
    const chosen = checkDType(dtype ?? flat.dtype ?? 'float64');
    const data = allocateData(chosen, flat.values.length);
    storeValues(chosen, data, 0, flat.values, () => 'Tensor.from()');
    return new Tensor(chosen, data, flat.shape);
  }

  /** The entries as nested lists, or the one entry of a scalar tensor. */
  toArray(): Nested<Scalar<D>> {
    const nest = (depth: number, offset: number): unknown => {
      if (depth === this.shape.length) return scalarAt(this, offset);
      const stride = sizeOf(this.shape.slice(depth + 1));
      return Array.from({ length: this.shape[depth] }, (_, i) =>
        nest(depth + 1, offset + i * stride),
      );
    };
    return nest(0, 0) as Nested<Scalar<D>>;
  }

  static {
    Object.defineProperty(this.prototype, BRAND, { value: true });
  }

  static [Symbol.hasInstance](value: unknown): value is Tensor {
    return isTensor(value);
  }
}

export function isTensor(value: unknown): value is Tensor {
  return typeof value === 'object' && value !== null && BRAND in value;
}

export function allocateData(
  dtype: DType,
  length: number,
  allocate: Allocator = allocateOwned,
): TensorData[DType] {
  return isPacked(dtype) ? allocate(dtype, length) : new Array<string>(length);
}

export function scalarAt({ dtype, data }: Tensor, index: number): unknown {
  if (dtype === 'bool') return data[index] !== 0;
  return dtype === 'bytes' ? asBuffer(data[index] as Uint8Array) : data[index];
}

/** One slice along the first dimension: a plain value from a vector, else a view as a tensor. */
export function rowOf(tensor: Tensor, row: number): unknown {
  if (tensor.shape.length === 1) return scalarAt(tensor, row);
  const { dtype, data } = tensor;
  const shape = tensor.shape.slice(1);
  const start = row * sizeOf(shape);
  const end = start + sizeOf(shape);
  return new Tensor(
    dtype,
    Array.isArray(data) ? data.slice(start, end) : data.subarray(start, end),
    shape,
  );
}

const DATA_CLASSES = new Map<DType, { new (length: number): unknown; name: string }>(
  DTYPES.map((dtype) => [dtype, isPacked(dtype) ? ARRAY_CLASSES[dtype] : Array]),
);

function checkData(dtype: DType, data: unknown): void {
  const ArrayClass = DATA_CLASSES.get(dtype) ?? DATA_CLASSES.get(checkDType(dtype))!;
  if (data instanceof ArrayClass) return;
  throw invalidArgument(
    `A tensor of ${dtype} keeps its data as ${ArrayClass.name}, but got ${show(data)}. ` +
      'Tensor.from(values, dtype) converts.',
  );
}

function checkShape(shape: readonly number[], size: number): void {
  if (!Array.isArray(shape) || !shape.every((length) => Number.isInteger(length) && length >= 0)) {
    throw invalidArgument(`A shape is a list of whole numbers, but got ${show(shape)}.`);
  }
  if (sizeOf(shape) !== size) {
    throw invalidArgument(
      `The shape ${formatShape(shape)} holds ${sizeOf(shape)} entries, but the data has ${size}.`,
    );
  }
}
