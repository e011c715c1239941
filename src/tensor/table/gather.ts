import { ARRAY_CLASSES, type Allocator, type TypedArray } from '../dtypes.ts';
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
import { fieldOf, isAll, valuesOf, type Selection } from './selection.ts';

/** Below this many words, a loop is quicker than making a view to copy from. */
const LONG_RUN = 32;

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
  if (isAll('text', selection)) return joinedColumn(valuesOf(selection, sliceOfText) as string[]);
  return valueColumn(valuesOf(selection));
}

export function gatherFixed(selection: Selection<FixedColumn>, allocate: Allocator): TypedArray {
  const { length, sources, firsts, counts, columns } = selection;
  const [{ dtype, shape }] = columns;
  const data = allocate(dtype, length * sizeOf(shape));
  const target = asWords(data);
  const arrays = columns.map((column) => asWords(column.data));
  const width = target.length / length;
  for (let run = 0, at = 0; run < sources.length; run++) {
    const source = arrays[sources[run]];
    const start = firsts[run] * width;
    const count = counts[run] * width;
    if (count >= LONG_RUN) target.set(source.subarray(start, start + count), at);
    else for (let i = 0; i < count; i++) target[at + i] = source[start + i];
    at += count;
  }
  return data;
}

/** A loop that has met more than four classes of array is ten times slower. */
function asWords(array: TypedArray): Int32Array | Uint8Array {
  const { buffer, byteOffset, byteLength } = array;
  return array.BYTES_PER_ELEMENT < 4
    ? new Uint8Array(buffer, byteOffset, byteLength)
    : new Int32Array(buffer, byteOffset, byteLength / 4);
}

function gatherRagged(selection: Selection<RaggedColumn>, allocate: Allocator): RaggedColumn {
  const { length, columns } = selection;
  const starts = allocate('int32', length) as Int32Array;
  const ends = allocate('int32', length) as Int32Array;
  let size = 0;
  lengthsOf(selection).forEach((rowLength, row) => {
    starts[row] = size;
    ends[row] = size += rowLength;
  });
  const data = allocate(columns[0].dtype, size);
  forEachVector(selection, (vector, row) => data.set(vector as never, starts[row]));
  return { ...columns[0], length, data, starts, ends };
}

export function lengthsOf(selection: Selection<RaggedColumn>): number[] {
  return valuesOf(selection, lengthAt) as number[];
}

const lengthAt = ({ starts, ends }: RaggedColumn, row: number): number => ends[row] - starts[row];

export function forEachVector(
  { sources, firsts, counts, columns }: Selection<RaggedColumn>,
  visit: (vector: TypedArray, row: number) => void,
): void {
  const ArrayClass = ARRAY_CLASSES[columns[0].dtype];
  const unit = ArrayClass.BYTES_PER_ELEMENT;
  // Asking an array for its buffer, or for a subarray, costs more than making the view.
  const buffers = columns.map(({ data }) => data.buffer);
  for (let run = 0, at = 0; run < sources.length; run++) {
    const { data, starts, ends } = columns[sources[run]];
    const buffer = buffers[sources[run]];
    for (let row = firsts[run], end = row + counts[run]; row < end; row++) {
      const offset = data.byteOffset + starts[row] * unit;
      visit(new ArrayClass(buffer, offset, ends[row] - starts[row]), at++);
    }
  }
}
