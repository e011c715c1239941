import { asBuffer, viewOf, type Allocator, type TypedArray } from '../dtypes.ts';
import { sizeOf } from '../nested.ts';
import {
  joinedColumn,
  raggedColumn,
  recordColumn,
  sliceOfText,
  valueColumn,
  type Column,
  type FixedColumn,
  type RaggedColumn,
} from './column.ts';
import { fieldOf, isAll, valuesOf, type Selection } from './selection.ts';

type Words = Int32Array | Uint8Array;

/** Below this many words, a loop is quicker than making a view to copy from. */
const LONG_ROW = 16;

/** Copies rows into one new column. */
export function gather(selection: Selection, allocate: Allocator): Column {
  const { length } = selection;
  if (isAll('record', selection)) {
    const [{ names }] = selection.columns;
    const fields = names.map((_, field) => gather(fieldOf(selection, field), allocate));
    return recordColumn(length, names, fields);
  }
  if (isAll('fixed', selection)) {
    return { ...selection.columns[0], length, data: gatherFixed(selection, allocate) };
  }
  if (isAll('ragged', selection)) return gatherRagged(selection, allocate);
  if (isAll('text', selection)) {
    const { columns, sources, rows } = selection;
    return joinedColumn(rows.map((row, i) => sliceOfText(columns[sources[i]], row)));
  }
  return valueColumn(valuesOf(selection));
}

export function gatherFixed(selection: Selection<FixedColumn>, allocate: Allocator): TypedArray {
  const { length, columns } = selection;
  const [{ dtype, shape }] = columns;
  const data = allocate(dtype, length * sizeOf(shape));
  const target = asWords(data);
  const arrays = columns.map((column) => asWords(column.data));
  const width = (target.length / length) | 0;
  if (selection.runs !== undefined || width >= LONG_ROW) copyRuns(selection, arrays, width, target);
  else copyWords(selection, arrays, width, target);
  return data;
}

function copyRuns(
  { sources, rows, runs }: Selection,
  arrays: Words[],
  width: number,
  target: Words,
): void {
  let first = 0;
  for (const end of runs ?? rows.map((_, i) => i + 1)) {
    const start = rows[first] * width;
    target.set(
      arrays[sources[first]].subarray(start, start + (end - first) * width),
      first * width,
    );
    first = end;
  }
}

function copyWords(
  { sources, rows }: Selection,
  arrays: Words[],
  width: number,
  target: Words,
): void {
  for (let word = 0; word < width; word++) {
    for (let i = 0; i < rows.length; i++) {
      target[i * width + word] = arrays[sources[i]][rows[i] * width + word];
    }
  }
}

/** A loop that has met more than four classes of array is ten times slower. */
function asWords(array: TypedArray): Words {
  const { buffer, byteOffset, byteLength } = array;
  return array.BYTES_PER_ELEMENT < 4
    ? new Uint8Array(buffer, byteOffset, byteLength)
    : new Int32Array(buffer, byteOffset, byteLength / 4);
}

function gatherRagged(selection: Selection<RaggedColumn>, allocate: Allocator): RaggedColumn {
  const { length, columns } = selection;
  const lengths = lengthsOf(selection);
  const cuts = allocate('int32', length + 1) as Int32Array;
  cuts[0] = 0;
  for (let i = 0; i < length; i++) cuts[i + 1] = cuts[i] + lengths[i];
  const [{ form, dtype }] = columns;
  const data = allocate(dtype, cuts[length]);
  copyVectors(selection, data, cuts);
  return raggedColumn(form, dtype, dtype === 'uint8' ? asBuffer(data) : data, cuts);
}

export function lengthsOf({ length, columns, sources, rows }: Selection<RaggedColumn>): number[] {
  const lengths = new Array<number>(length);
  for (let i = 0; i < length; i++) {
    const { starts, ends } = columns[sources[i]];
    lengths[i] = ends[rows[i]] - starts[rows[i]];
  }
  return lengths;
}

/** Up to this size, a loop copies faster than a call that needs a view. */
const SHORT_BYTES = 48;

/** Copies the `i`th vector to `places[i]` in `target`, which has its dtype. */
export function copyVectors(
  { length, columns, sources, rows }: Selection<RaggedColumn>,
  target: TypedArray,
  places: ArrayLike<number>,
): void {
  const unit = target.BYTES_PER_ELEMENT;
  const into = viewOf(target);
  const bytes = new Uint8Array(target.buffer, target.byteOffset, target.byteLength);
  const views = columns.map(({ data }) => viewOf(data));
  const buffers = views.map(({ buffer }) => buffer);
  for (let i = 0; i < length; i++) {
    const { data, starts, ends } = columns[sources[i]];
    const start = starts[rows[i]];
    const end = ends[rows[i]];
    const size = (end - start) * unit;
    if (size <= SHORT_BYTES)
      copyShort(views[sources[i]], start * unit, size, into, places[i] * unit);
    else
      bytes.set(
        new Uint8Array(buffers[sources[i]], data.byteOffset + start * unit, size),
        places[i] * unit,
      );
  }
}

function copyShort(
  source: DataView,
  from: number,
  size: number,
  target: DataView,
  to: number,
): void {
  let at = 0;
  for (; at + 4 <= size; at += 4) target.setInt32(to + at, source.getInt32(from + at, true), true);
  for (; at < size; at++) target.setUint8(to + at, source.getUint8(from + at));
}
