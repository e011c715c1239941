/**
 * Values on their way to another thread, in columns by type. Structured cloning takes about a
 * microsecond for each object or view, and copies all of a view's backing store.
 */
export interface Parcel {
  readonly count: number;
  /** One for each value and each part of one, depth first. */
  readonly tags: Uint8Array;
  /** Numbers, and the lengths, offsets and shapes that the tags call for. */
  readonly numbers: Float64Array;
  /** Strings, bigints, lists of keys, and whatever is left to structured cloning. */
  readonly references: readonly unknown[];
  /** The memory of bytes, typed arrays and tensors. */
  readonly buffers: readonly ArrayBufferLike[];
  /** How large a slab its tensors need, and whether the one that was given fell short. */
  readonly tensorBytes: number;
  readonly hasOverflowed: boolean;
}

export const Tag = {
  number: 0,
  reference: 1,
  undefined: 2,
  null: 3,
  true: 4,
  false: 5,
  array: 6,
  /** A record with a new list of keys. */
  record: 7,
  /** A record with the keys that were listed last at its depth. */
  sameRecord: 8,
  map: 9,
  set: 10,
  bytes: 11,
  typedArray: 12,
  tensor: 13,
  failure: 14,
  rejected: 15,
} as const;

export const DTYPE_CODES = [
  'float32',
  'float64',
  'int8',
  'int16',
  'int32',
  'int64',
  'uint8',
  'uint16',
  'uint32',
  'uint64',
  'bool',
  'string',
  'bytes',
] as const;
