import { invalidArgument, show } from '../../errors.ts';
import type { DType } from '../../tensor/dtypes.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { Tensor } from '../../tensor/tensor.ts';
import type { TensorType } from '../program/routine.ts';
import { MAX_RANK } from '../proto/attributes.ts';
import { toTensor, toValue, type Value } from './values.ts';

export function reshape(value: Value, dtype: TensorType, sizes: Tensor): Value {
  if (sizes.shape.length > 1 || sizes.data.length > MAX_RANK) {
    throw invalidArgument(`a shape is a short vector, but got ${show(sizes)}.`);
  }
  const { data, shape: old } = toTensor(value, dtype);
  const wanted = Array.from(sizes.data as ArrayLike<number | bigint>, Number);
  const shape = [...wanted];
  const free = shape.indexOf(-1);
  if (free !== -1) {
    // Where the new shape has a zero, the free dimension comes from the sizes that are not zero.
    const counted = shape.includes(0) ? old.filter((size) => size > 0) : old;
    shape[free] = sizeOf(counted) / sizeOf(shape.filter((size) => size > 0));
  }
  if (shape.every((size) => Number.isSafeInteger(size) && size >= 0)) {
    if (sizeOf(shape) === data.length) return toValue(new Tensor<DType>(dtype, data, shape));
  }
  throw invalidArgument(`cannot reshape ${formatShape(old)} to ${formatShape(wanted)}.`);
}
