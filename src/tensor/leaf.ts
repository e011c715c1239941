import { dtypeOfScalar } from './dtypes.ts';
import { flatten, flattenTypedArray, type Flattened, type Irregularity } from './nested.ts';
import { isTensor } from './tensor.ts';

const SCALAR_SHAPE: readonly number[] = [];

/** Any value that batches as one tensor, laid out as a tensor. Records and tuples are 'mixed'. */
export function asLeaf(value: unknown): Flattened | Irregularity {
  const dtype = dtypeOfScalar(value);
  if (dtype !== undefined) return { dtype, shape: SCALAR_SHAPE, values: [value] };
  if (isTensor(value)) return { dtype: value.dtype, shape: value.shape, values: value.data };
  if (!Array.isArray(value)) return flattenTypedArray(value) ?? 'mixed';
  const flat = flatten(value);
  // A list of byte strings is a tuple: only numbers, bigints, booleans and strings make a vector.
  return typeof flat === 'object' && flat.dtype === 'bytes' ? 'mixed' : flat;
}
