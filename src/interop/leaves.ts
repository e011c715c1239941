import { isSharedArrayBuffer } from 'node:util/types';
import { invalidArgument, show, type MillraceError } from '../errors.ts';
import { storeValues } from '../tensor/convert.ts';
import { dtypeOfArray, type DType } from '../tensor/dtypes.ts';
import { asLeaf } from '../tensor/leaf.ts';
import { describePath, type FieldPath } from '../tensor/structure.ts';
import { allocateData, Tensor } from '../tensor/tensor.ts';

/** What another library's tensors can hold. */
export interface Target {
  readonly name: string;
  /** The dtype that it stores each of ours as. */
  dtypeFor(dtype: DType): DType | undefined;
  /** Whether a string arrives as it is. */
  keeps(text: string): boolean;
}

/**
 * A value as a tensor that `target` can take, or undefined if it is no leaf. Both libraries use the
 * memory that they are given, so shared memory, which the pool writes again, is copied.
 */
export function adaptLeaf(value: unknown, path: FieldPath, target: Target): Tensor | undefined {
  const leaf = asLeaf(value);
  if (typeof leaf === 'string') return undefined;
  const { dtype: given = 'float64', shape, values } = leaf;
  const dtype = target.dtypeFor(given);
  if (dtype === undefined) throw cannotConvert(path, target, `it has no dtype for ${given}.`);
  if (dtypeOfArray(values) === dtype && !isShared(values as Uint8Array)) {
    return new Tensor(dtype, values as Uint8Array, shape);
  }
  const data = allocateData(dtype, values.length);
  storeValues(dtype, data, 0, values, () => describePath(path, 'the batch'));
  if (dtype === 'bytes') return new Tensor(dtype, (data as Uint8Array[]).map(unshared), shape);
  const altered = dtype === 'string' && (data as string[]).find((text) => !target.keeps(text));
  if (altered) throw cannotConvert(path, target, `it would alter the string ${show(altered)}.`);
  return new Tensor<DType>(dtype, data, shape);
}

export function cannotConvert(path: FieldPath, { name }: Target, reason: string): MillraceError {
  return invalidArgument(`Cannot give ${describePath(path, 'the batch')} to ${name}: ${reason}`);
}

const isShared = (view: ArrayBufferView): boolean => isSharedArrayBuffer(view.buffer);

const unshared = (bytes: Uint8Array): Uint8Array => (isShared(bytes) ? Buffer.from(bytes) : bytes);
