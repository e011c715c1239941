/**
 * Values on their way to another thread, in columns by type. Structured cloning takes about a
 * microsecond for each object or view, and copies all of a view's backing store.
 */
export interface Parcel {
  readonly count: number;
  /** One for each value and each part of one, depth first. None if all are numbers, or all rows. */
  readonly tags: NumberList;
  /** Numbers, and the lengths, offsets and shapes that the tags call for. */
  readonly numbers: NumberList;
  /** Strings, bigints, lists of keys, and whatever is left to structured cloning. */
  readonly references: readonly unknown[];
  /** The memory of bytes, typed arrays and tensors. */
  readonly buffers: readonly ArrayBufferLike[];
  /** Holds one column, with every row among the values. */
  readonly table: Parcel | undefined;
  /** How large a slab its tensors need, and whether the one that was given fell short. */
  readonly tensorBytes: number;
  readonly hasOverflowed: boolean;
}

export type NumberList = ArrayLike<number>;

const LONG_LIST = 512;

/**
 * A short list stays a plain array. Allocating any ArrayBuffer while large batches are young makes
 * V8 collect at once, which promotes those batches and so brings on a full collection.
 */
export function toNumberList(
  values: readonly number[],
  Typed: typeof Uint8Array | typeof Float64Array,
): NumberList {
  if (values.length < LONG_LIST) return values;
  const list = new Typed(values.length);
  for (let i = 0; i < values.length; i++) list[i] = values[i];
  return list;
}

/** Input positions: all of them, or the first if they are consecutive. */
export type Indices = NumberList | number;

export function toIndices(positions: readonly number[]): Indices {
  const [first] = positions;
  return positions.every((position, i) => position === first + i)
    ? first
    : toNumberList(positions, Float64Array);
}

export const indexAt = (indices: Indices, i: number): number =>
  typeof indices === 'number' ? indices + i : indices[i];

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
  row: 16,
  /** The data of a tensor of short byte strings: where each ends, and all their bytes in one. */
  byteStrings: 17,
  /** A value that is circular or very deep, as `toStorable` spells it. */
  storable: 18,
  /** The members of a batch, as a count of the table's rows. */
  rowList: 19,
} as const;
