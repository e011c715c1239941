import { invalidArgument, show } from '../errors.ts';

/** The flat storage of each dtype. */
export interface TensorData {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
  bytes: Uint8Array[];
}

export type DType = keyof TensorData;
/** The dtypes that are stored in a typed array. */
export type PackedDType = Exclude<DType, 'string' | 'bytes'>;
export type NumericDType = Exclude<PackedDType, 'bool'>;
export type TypedArray = TensorData[PackedDType];

/** One entry of a tensor, as a plain value. */
export type Scalar<D extends DType> = D extends 'int64' | 'uint64'
  ? bigint
  : D extends 'bool'
    ? boolean
    : D extends 'string'
      ? string
      : D extends 'bytes'
        ? Buffer
        : number;

interface TypedArrayClass {
  new (length: number): TypedArray;
  new (buffer: ArrayBufferLike, byteOffset?: number, length?: number): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

export const ARRAY_CLASSES: Readonly<Record<PackedDType, TypedArrayClass>> = {
  float32: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  bool: Uint8Array,
};

export const DTYPES = [...Object.keys(ARRAY_CLASSES), 'string', 'bytes'] as readonly DType[];

const DTYPE_BY_CLASS_NAME = new Map<string, NumericDType>([
  ['Float32Array', 'float32'],
  ['Float64Array', 'float64'],
  ['Int8Array', 'int8'],
  ['Int16Array', 'int16'],
  ['Int32Array', 'int32'],
  ['BigInt64Array', 'int64'],
  ['Uint8Array', 'uint8'],
  ['Uint8ClampedArray', 'uint8'],
  ['Uint16Array', 'uint16'],
  ['Uint32Array', 'uint32'],
  ['BigUint64Array', 'uint64'],
]);

export function checkDType(value: unknown): DType {
  if (DTYPES.includes(value as DType)) return value as DType;
  throw invalidArgument(`${show(value)} is not a dtype. Use one of ${DTYPES.join(', ')}.`);
}

export function isPacked(dtype: DType): dtype is PackedDType {
  return dtype !== 'string' && dtype !== 'bytes';
}

/** The dtype of a typed array, and undefined for anything else. */
export function dtypeOfArray(value: unknown): NumericDType | undefined {
  if (!ArrayBuffer.isView(value)) return undefined;
  return DTYPE_BY_CLASS_NAME.get((value as TypedArray)[Symbol.toStringTag]);
}

/** The dtype that a plain value has by its JavaScript type, and undefined if it is no scalar. */
export function dtypeOfScalar(value: unknown): DType | undefined {
  switch (typeof value) {
    case 'number':
      return 'float64';
    case 'bigint':
      return 'int64';
    case 'boolean':
      return 'bool';
    case 'string':
      return 'string';
    default:
      return value instanceof Uint8Array ? 'bytes' : undefined;
  }
}

/** The dtype that a plain value of this dtype has by its JavaScript type. */
export function plainDType(dtype: DType): DType {
  if (dtype === 'int64' || dtype === 'uint64') return 'int64';
  return dtype === 'bool' || dtype === 'string' || dtype === 'bytes' ? dtype : 'float64';
}

/** The same memory, seen as a `Buffer`. */
export function asBuffer(view: ArrayBufferView): Buffer {
  return Buffer.isBuffer(view) ? view : Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

/** Makes room for `length` entries. The memory need not be zeroed, so callers write all of it. */
export type Allocator = (dtype: PackedDType, length: number) => TypedArray;

const SMALL_BYTES = 4096;

export const allocateOwned: Allocator = (dtype, length) => {
  const ArrayClass = ARRAY_CLASSES[dtype];
  const bytes = length * ArrayClass.BYTES_PER_ELEMENT;
  return bytes < SMALL_BYTES
    ? new ArrayClass(length)
    : new ArrayClass(Buffer.allocUnsafeSlow(bytes).buffer, 0, length);
};

export const viewOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): DataView =>
  new DataView(buffer, byteOffset, byteLength);
