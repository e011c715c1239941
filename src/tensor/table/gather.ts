import { asBuffer, type Allocator, type TypedArray } from '../dtypes.ts';
import { sizeOf } from '../nested.ts';
import {
  joinedColumn,
  recordColumn,
  sliceOfText,
  valueColumn,
  type Column,
  type FixedColumn,
  type RaggedColumn,
} from './column.ts';
import { copyPieces, type Pieces } from './pieces.ts';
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

/** Rows that lie this close are copied together, with what is between them. */
const NARROW_GAP = 16;

function gatherRagged(selection: Selection<RaggedColumn>, allocate: Allocator): RaggedColumn {
  const { length, columns, sources, rows } = selection;
  const [{ form, dtype }] = columns;
  const starts = allocate('int32', length) as Int32Array;
  const ends = allocate('int32', length) as Int32Array;
  const pieces: Pieces = { sources: [], starts: [], ends: [], places: [] };
  let size = 0;
  for (let i = 0, last = -1; i < length; i++) {
    const source = sources[i];
    const start = columns[source].starts[rows[i]];
    const end = columns[source].ends[rows[i]];
    const gap = last >= 0 && source === pieces.sources[last] ? start - pieces.ends[last] : -1;
    if (gap >= 0 && gap <= NARROW_GAP) size += gap;
    else {
      pieces.sources[++last] = source;
      pieces.starts[last] = start;
      pieces.places[last] = size;
    }
    pieces.ends[last] = end;
    starts[i] = size;
    ends[i] = size += end - start;
  }
  const memory = allocate(dtype, size);
  const data = dtype === 'uint8' ? asBuffer(memory) : memory;
  copyPieces(columns, pieces, data);
  return { kind: 'ragged', length, form, dtype, data, starts, ends };
}
