import type { DType } from '../../tensor/dtypes.ts';
import { allocateData, isTensor, scalarAt, Tensor } from '../../tensor/tensor.ts';
import type { TensorType } from '../program/routine.ts';

/** A TensorFlow tensor: a plain value if it is a scalar, and else a `Tensor`. */
export type Value = number | bigint | boolean | Uint8Array | Tensor;

export const shapeOfValue = (value: Value): readonly number[] =>
  isTensor(value) ? value.shape : [];

/** A tensor of rank 0 as its entry, and any other as it is. */
export function toValue(tensor: Tensor): Value {
  return tensor.shape.length > 0 ? tensor : (scalarAt(tensor, 0) as Value);
}

export function toTensor(value: Value, dtype: TensorType): Tensor {
  if (isTensor(value)) return value;
  const data = allocateData(dtype, 1);
  data[0] = value as never;
  return new Tensor<DType>(dtype, data, []);
}
