import { invalidArgument, show, type MillraceError } from '../errors.ts';
import { copyBytes, LARGE_COPY_BYTES } from './copy.ts';
import {
  asBuffer,
  dtypeOfArray,
  dtypeOfScalar,
  type DType,
  type TensorData,
  type TypedArray,
} from './dtypes.ts';

/**
 * Writes `values` into the storage of a `dtype` tensor, from `offset` on. Floats round as IEEE 754
 * says; any other change of a value is an error. `subject` names the values in that error.
 */
export function storeValues(
  dtype: DType,
  target: TensorData[DType],
  offset: number,
  values: ArrayLike<unknown>,
  subject: () => string,
): void {
  if (dtypeOfArray(values) === dtype) {
    const source = values as Uint8Array;
    const into = target as Uint8Array;
    if (source.byteLength < LARGE_COPY_BYTES) into.set(source, offset);
    else copyBytes(source, into.buffer, into.byteOffset + offset * into.BYTES_PER_ELEMENT);
    return;
  }
  const misfit = storeEach(dtype, target, offset, values);
  if (misfit !== -1) throw doesNotFit(values[misfit], dtype, subject());
}

/** Returns the index of the first value that does not fit, or -1. */
export function storeEach(
  dtype: DType,
  target: TensorData[DType],
  offset: number,
  values: ArrayLike<unknown>,
): number {
  switch (dtype) {
    case 'float32':
    case 'float64':
      return storeFloats(target as Float64Array, offset, values);
    case 'int64':
    case 'uint64':
      return storeBigInts(target as BigInt64Array, offset, values);
    case 'bool':
      return storeBooleans(target as TypedArray, offset, values);
    case 'string':
    case 'bytes':
      return storeReferences(dtype, target as unknown[], offset, values);
    default:
      return storeIntegers(target as Int32Array, offset, values);
  }
}

function storeFloats(target: Float64Array, offset: number, values: ArrayLike<unknown>): number {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (typeof value === 'number') target[offset + i] = value;
    else if (typeof value === 'bigint' || typeof value === 'boolean')
      target[offset + i] = Number(value);
    else return i;
  }
  return -1;
}

function storeIntegers(target: Int32Array, offset: number, values: ArrayLike<unknown>): number {
  for (let i = 0; i < values.length; i++) {
    const given = values[i];
    const value = typeof given === 'bigint' || typeof given === 'boolean' ? Number(given) : given;
    if (typeof value !== 'number') return i;
    target[offset + i] = value;
    if (target[offset + i] !== value) return i;
  }
  return -1;
}

function storeBigInts(target: BigInt64Array, offset: number, values: ArrayLike<unknown>): number {
  for (let i = 0; i < values.length; i++) {
    const given = values[i];
    const value =
      Number.isInteger(given) || typeof given === 'boolean' ? BigInt(given as number) : given;
    if (typeof value !== 'bigint') return i;
    target[offset + i] = value;
    if (target[offset + i] !== value) return i;
  }
  return -1;
}

function storeBooleans(target: TypedArray, offset: number, values: ArrayLike<unknown>): number {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (value === true || value === 1) target[offset + i] = 1;
    else if (value === false || value === 0) target[offset + i] = 0;
    else return i;
  }
  return -1;
}

function storeReferences(
  dtype: 'string' | 'bytes',
  target: unknown[],
  offset: number,
  values: ArrayLike<unknown>,
): number {
  for (let i = 0; i < values.length; i++) {
    const value = values[i];
    if (dtypeOfScalar(value) !== dtype) return i;
    target[offset + i] = dtype === 'bytes' ? asBuffer(value as Uint8Array) : value;
  }
  return -1;
}

function doesNotFit(value: unknown, dtype: DType, subject: string): MillraceError {
  return invalidArgument(`The value ${show(value)} in ${subject} does not fit the dtype ${dtype}.`);
}
