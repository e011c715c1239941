import {
  allocateOwned,
  ARRAY_CLASSES,
  type PackedDType,
  type TypedArray,
} from '../../tensor/dtypes.ts';
import {
  joinedColumn,
  scalarColumn,
  sliceOfText,
  textColumn,
  valueAt,
  valueColumn,
  type Column,
  type FixedColumn,
  type RaggedColumn,
  type TextColumn,
} from '../../tensor/table/column.ts';
import { checkLimit, ensure, MAX_VALUES } from './limits.ts';

// Columns made from other columns. Every fixed column here is one of scalars.

export function tabulate(length: number, valueOf: (row: number) => unknown): Column {
  checkLimit(length, MAX_VALUES, 'values in one column of a batch');
  const values: unknown[] = [];
  for (let row = 0; row < length; row++) values.push(valueOf(row));
  return valueColumn(values);
}

/** Row `i` is a plain array of the items from `starts[i]` to `ends[i]`. */
export function lists(items: Column, starts: Int32Array, ends: Int32Array): Column {
  const { length } = starts;
  if (items.kind === 'fixed' && items.dtype !== 'bool') {
    const { dtype, data } = items;
    return { kind: 'ragged', form: 'list', length, dtype, data, starts, ends };
  }
  return tabulate(length, (row) => {
    const list: unknown[] = [];
    for (let i = starts[row]; i < ends[row]; i++) list.push(valueAt(items, i));
    return list;
  });
}

/** Lists that lie end to end. `offsets` has an entry more than there are lists. */
export function listsOf(items: Column, offsets: Int32Array): Column {
  return lists(items, offsets.subarray(0, -1), offsets.subarray(1));
}

export function pairs(keys: Column, values: Column): Column {
  ensure(keys.length === values.length, 'a map has unequal numbers of keys and values');
  return tabulate(keys.length, (row) => [valueAt(keys, row), valueAt(values, row)]);
}

/** The rows of `dictionary` at these indices. Text and bytes are shared, however often they recur. */
export function pick(dictionary: Column, indices: Int32Array): Column {
  const { length } = indices;
  ensure(areBelow(indices, dictionary.length), 'an index is outside its dictionary');
  switch (dictionary.kind) {
    case 'fixed':
      return scalarColumn(dictionary.dtype, gather(dictionary.dtype, dictionary.data, indices));
    case 'text':
    case 'ragged': {
      const starts = gather('int32', dictionary.starts, indices);
      const ends = gather('int32', dictionary.ends, indices);
      return withoutSurplus({ ...dictionary, length, starts, ends });
    }
    default:
      return tabulate(length, (row) => valueAt(dictionary, indices[row]));
  }
}

/** A large dictionary must not travel between threads with each few rows that come from it. */
function withoutSurplus(column: TextColumn | RaggedColumn): Column {
  const { length, starts, ends } = column;
  const least = (column.kind === 'text' ? column.text : column.data).length / 4;
  let used = 0;
  for (let row = 0; row < length && used < least; row++) used += ends[row] - starts[row];
  if (used >= least) return column;
  if (column.kind === 'ragged') return tabulate(length, (row) => valueAt(column, row));
  return joinedColumn(Array.from(starts, (_, row) => sliceOfText(column, row)));
}

function areBelow(indices: Int32Array, limit: number): boolean {
  for (let i = 0; i < indices.length; i++) if (indices[i] < 0 || indices[i] >= limit) return false;
  return true;
}

function gather<Data extends TypedArray>(dtype: PackedDType, from: Data, at: Int32Array): Data {
  const to = new ARRAY_CLASSES[dtype](at.length);
  // Moving words keeps the loops to one kind of array, and makes no bigints.
  if (to.BYTES_PER_ELEMENT === 4) gatherWords(wordsOf(from), wordsOf(to), at);
  else if (to.BYTES_PER_ELEMENT === 8) gatherWordPairs(wordsOf(from), wordsOf(to), at);
  else for (let i = 0; i < at.length; i++) to[i] = from[at[i]];
  return to as Data;
}

function wordsOf({ buffer, byteOffset, byteLength }: TypedArray): Int32Array {
  return new Int32Array(buffer, byteOffset, byteLength / 4);
}

function gatherWords(from: Int32Array, to: Int32Array, at: Int32Array): void {
  for (let i = 0; i < at.length; i++) to[i] = from[at[i]];
}

function gatherWordPairs(from: Int32Array, to: Int32Array, at: Int32Array): void {
  for (let i = 0; i < at.length; i++) {
    to[2 * i] = from[2 * at[i]];
    to[2 * i + 1] = from[2 * at[i] + 1];
  }
}

/** Some rows of a column whose stretches ascend, with none of the others' text or bytes. */
export function cut(column: Column, start: number, end: number): Column {
  if (end - start === column.length) return column;
  if (column.kind === 'fixed') return scalarColumn(column.dtype, column.data.subarray(start, end));
  if (start === end || (column.kind !== 'text' && column.kind !== 'ragged')) {
    return tabulate(end - start, (row) => valueAt(column, start + row));
  }
  const from = column.starts[start];
  const to = column.ends[end - 1];
  const starts = shift(column.starts.slice(start, end), -from);
  const ends = shift(column.ends.slice(start, end), -from);
  return column.kind === 'text'
    ? textColumn(column.text.slice(from, to), starts, ends)
    : { ...column, length: end - start, data: column.data.subarray(from, to), starts, ends };
}

function shift(offsets: Int32Array, by: number): Int32Array {
  for (let i = 0; i < offsets.length; i++) offsets[i] += by;
  return offsets;
}

/** Longer text stays apart, well short of the longest string that V8 can make. */
const MAX_JOINED_LENGTH = 256 * 1024 * 1024;

/** Columns of one stored type, end to end. */
export function join(columns: readonly Column[]): Column {
  const parts = columns.filter(({ length }) => length > 0);
  if (parts.length <= 1) return parts[0] ?? valueColumn([]);
  if (parts.every((part): part is FixedColumn => part.kind === 'fixed')) {
    const { dtype } = parts[0];
    const arrays = parts.map(({ data }) => data);
    return scalarColumn(dtype, joinArrays(dtype, arrays));
  }
  if (parts.every((part): part is TextColumn => part.kind === 'text')) {
    const { sources, size, starts, ends } = joinStretches(parts, ({ text }) => text);
    if (size <= MAX_JOINED_LENGTH) return textColumn(sources.join(''), starts, ends);
  }
  if (parts.every((part): part is RaggedColumn => part.kind === 'ragged')) {
    const { sources, starts, ends } = joinStretches(parts, ({ data }) => data);
    const data = joinArrays(parts[0].dtype, sources);
    return { ...parts[0], length: starts.length, data, starts, ends };
  }
  const values: unknown[] = [];
  for (const part of parts) for (let i = 0; i < part.length; i++) values.push(valueAt(part, i));
  return valueColumn(values);
}

export function joinArrays<Data extends TypedArray>(dtype: PackedDType, parts: Data[]): Data {
  if (parts.length === 1) return parts[0];
  const whole = allocateOwned(
    dtype,
    parts.reduce((sum, { length }) => sum + length, 0),
  );
  let at = 0;
  for (const part of parts) {
    whole.set(part as never, at);
    at += part.length;
  }
  return whole as Data;
}

/** Neighbours that come from one dictionary share one copy of it. */
function joinStretches<Part extends TextColumn | RaggedColumn, Source extends ArrayLike<unknown>>(
  parts: readonly Part[],
  sourceOf: (part: Part) => Source,
) {
  const sources: Source[] = [];
  const starts: Int32Array[] = [];
  const ends: Int32Array[] = [];
  let size = 0;
  for (const part of parts) {
    const source = sourceOf(part);
    if (source !== sources.at(-1)) {
      sources.push(source);
      size += source.length;
    }
    starts.push(shift(part.starts.slice(), size - source.length));
    ends.push(shift(part.ends.slice(), size - source.length));
  }
  return { sources, size, starts: joinArrays('int32', starts), ends: joinArrays('int32', ends) };
}
