import type { DType } from '../../tensor/dtypes.ts';

// The tags of TensorFlow's example.proto and feature.proto: a field's number times 8, plus its wire type.

/** The `features` of an Example, and the `context` of a SequenceExample. */
export const FEATURES = 0x0a;
export const FEATURE_LISTS = 0x12;
/** One entry of either of those maps, and its two parts. */
export const ENTRY = 0x0a;
export const KEY = 0x0a;
export const VALUE = 0x12;
/** One Feature of a FeatureList. */
export const STEP = 0x0a;

/** A Feature holds at most one of these lists. */
export const BYTES_LIST = 0x0a;
export const FLOAT_LIST = 0x12;
export const INT64_LIST = 0x1a;
export type Kind = typeof BYTES_LIST | typeof FLOAT_LIST | typeof INT64_LIST;

/** In a list: one byte string, or numbers that are packed together. */
export const DELIMITED = 0x0a;
export const ONE_FLOAT = 0x0d;
export const ONE_INT64 = 0x08;

export function kindOf(dtype: DType): Kind {
  if (dtype === 'bytes' || dtype === 'string') return BYTES_LIST;
  return dtype === 'float32' || dtype === 'float64' ? FLOAT_LIST : INT64_LIST;
}
