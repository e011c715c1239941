import { isAscii } from 'node:buffer';
import { asBuffer, type NumericDType, type PackedDType, type TypedArray } from '../dtypes.ts';
import { sizeOf } from '../nested.ts';
import { setField } from '../structure.ts';
import { Tensor } from '../tensor.ts';

/**
 * Consecutive elements with no object for each. It is plain data, so it crosses threads as a few
 * arrays, and it never changes. Each kind says which element a row stands for.
 */
export type Column = FixedColumn | RaggedColumn | TextColumn | RecordColumn | ValueColumn;

/** A number, bigint or boolean if `shape` is empty, and else a tensor. */
export interface FixedColumn {
  readonly kind: 'fixed';
  readonly length: number;
  readonly dtype: PackedDType;
  readonly shape: readonly number[];
  readonly data: TypedArray;
}

/** Row `i` is the stretch from `starts[i]` to `ends[i]`. Stretches may have gaps between them. */
interface Stretches {
  readonly length: number;
  readonly starts: Int32Array;
  readonly ends: Int32Array;
}

/** A `Buffer`, a string, another typed array, a tensor of rank 1, or a plain array of numbers or bigints. */
export interface RaggedColumn extends Stretches {
  readonly kind: 'ragged';
  readonly form: 'bytes' | 'utf8' | 'typed' | 'tensor' | 'list';
  readonly dtype: NumericDType;
  readonly data: TypedArray;
}

/** A string. */
export interface TextColumn extends Stretches {
  readonly kind: 'text';
  readonly text: string;
}

/** A plain object. */
export interface RecordColumn {
  readonly kind: 'record';
  readonly length: number;
  readonly names: readonly string[];
  readonly fields: readonly Column[];
}

/** Anything else. */
export interface ValueColumn {
  readonly kind: 'values';
  readonly length: number;
  readonly values: readonly unknown[];
}

export function scalarColumn(dtype: PackedDType, data: TypedArray): FixedColumn {
  return { kind: 'fixed', length: data.length, dtype, shape: [], data };
}

/** Rows that lie end to end. `cuts` has one entry more than there are rows. */
export function raggedColumn(
  form: RaggedColumn['form'],
  dtype: NumericDType,
  data: TypedArray,
  cuts: Int32Array,
): RaggedColumn {
  const [starts, ends] = [cuts.subarray(0, -1), cuts.subarray(1)];
  return { kind: 'ragged', length: starts.length, form, dtype, data, starts, ends };
}

export function bytesColumn(data: Uint8Array, starts: Int32Array, ends: Int32Array): RaggedColumn {
  const { length } = starts;
  return { kind: 'ragged', length, form: 'bytes', dtype: 'uint8', data, starts, ends };
}

export function textColumn(text: string, starts: Int32Array, ends: Int32Array): TextColumn {
  return { kind: 'text', length: starts.length, text, starts, ends };
}

/**
 * Long strings stay bytes until each is wanted. Short ones are cheaper to cut from one
 * text, but that is copied more often, and one character beyond Latin-1 doubles all of it.
 */
export const areLongStrings = (bytes: number, count: number): boolean => bytes > 48 * count;

/** Strings that lie end to end as valid UTF-8. `offsets` starts at 0, and has one entry more than there are rows. */
export function utf8Column(utf8: Uint8Array, offsets: Int32Array): Column {
  const bytes = asBuffer(utf8).subarray(0, offsets.at(-1));
  if (areLongStrings(bytes.length, offsets.length - 1)) {
    return raggedColumn('utf8', 'uint8', bytes, offsets);
  }
  const isPlain = isAscii(bytes);
  const cuts = isPlain ? offsets : inCodeUnits(bytes, offsets);
  const text = bytes.toString(isPlain ? 'latin1' : 'utf8');
  return textColumn(text, cuts.subarray(0, -1), cuts.subarray(1));
}

function inCodeUnits(utf8: Uint8Array, offsets: Int32Array): Int32Array {
  const cuts = new Int32Array(offsets.length);
  for (let row = 1, at = 0, units = 0; row < offsets.length; row++) {
    for (const end = offsets[row]; at < end; at++) {
      if ((utf8[at] & 0xc0) !== 0x80) units += utf8[at] < 0xf0 ? 1 : 2;
    }
    cuts[row] = units;
  }
  return cuts;
}

export function joinedColumn(strings: readonly string[]): TextColumn {
  const cuts = new Int32Array(strings.length + 1);
  for (let row = 0; row < strings.length; row++) cuts[row + 1] = cuts[row] + strings[row].length;
  return textColumn(strings.join(''), cuts.subarray(0, -1), cuts.subarray(1));
}

export function recordColumn(
  length: number,
  names: readonly string[],
  fields: readonly Column[],
): RecordColumn {
  return { kind: 'record', length, names, fields };
}

export function valueColumn(values: readonly unknown[]): ValueColumn {
  return { kind: 'values', length: values.length, values };
}

/** The element that a row stands for. Its bytes and arrays are views of the column's. */
export function valueAt(column: Column, row: number): unknown {
  switch (column.kind) {
    case 'fixed':
      return fixedAt(column, row);
    case 'text':
      return detached(sliceOfText(column, row));
    case 'ragged':
      return raggedAt(column, row);
    case 'record':
      return recordAt(column, row);
    case 'values':
      return column.values[row];
  }
}

/** Fills `values` from `at` up to `end` with the elements from `row` on. */
export function storeValuesAt(
  column: Column,
  row: number,
  values: unknown[],
  at: number,
  end: number,
): void {
  if (column.kind === 'text') {
    const { text, starts, ends } = column;
    for (; at < end; row++) values[at++] = detached(text.slice(starts[row], ends[row]));
  } else while (at < end) values[at++] = valueAt(column, row++);
}

export function sliceOfText({ text, starts, ends }: TextColumn, row: number): string {
  return text.slice(starts[row], ends[row]);
}

/** From this length on, V8 makes a slice a pointer that keeps the whole text alive. */
const SHORTEST_POINTING_SLICE = 13;

/** Slicing a concatenation first copies it. */
const detached = (slice: string): string =>
  slice.length < SHORTEST_POINTING_SLICE ? slice : ` ${slice}`.slice(1);

/** A column's bytes become a `Buffer` as they cross threads, but a tensor's data is never one. */
const asPlain = (view: TypedArray): TypedArray =>
  view instanceof Buffer ? new Uint8Array(view.buffer, view.byteOffset, view.length) : view;

function fixedAt({ dtype, shape, data }: FixedColumn, row: number): unknown {
  if (shape.length === 0) return dtype === 'bool' ? data[row] !== 0 : data[row];
  const size = sizeOf(shape);
  return new Tensor(dtype, asPlain(data.subarray(row * size, (row + 1) * size)), shape);
}

function raggedAt({ form, dtype, data, starts, ends }: RaggedColumn, row: number): unknown {
  if (form === 'utf8') return asBuffer(data).toString(undefined, starts[row], ends[row]);
  if (form === 'list') {
    const list: unknown[] = [];
    for (let i = starts[row]; i < ends[row]; i++) list.push(data[i]);
    return list;
  }
  const view = data.subarray(starts[row], ends[row]);
  if (form === 'bytes') return asBuffer(view);
  return form === 'typed' ? view : new Tensor(dtype, asPlain(view));
}

function recordAt({ names, fields }: RecordColumn, row: number): unknown {
  const record = {};
  for (let i = 0; i < names.length; i++) setField(record, names[i], valueAt(fields[i], row));
  return record;
}
