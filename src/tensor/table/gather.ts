import { asBuffer, type Allocator, type TypedArray } from '../dtypes.ts';
import { sizeOf } from '../nested.ts';
import {
  textColumn,
  type TextColumn,
  recordColumn,
  valueColumn,
  type Column,
  type FixedColumn,
  type RaggedColumn,
} from './column.ts';
import { copyPieces, piecesOf, type Pieces } from './pieces.ts';
import { fieldOf, isAll, valuesOf, type Selection } from './selection.ts';

type Words = Int32Array | Uint8Array;

/** Below this many words, a loop is quicker than making a view to copy from. */
const LONG_RUN = 16;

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
  if (isAll('text', selection)) return gatherText(selection, allocate);
  return valueColumn(valuesOf(selection));
}

export function gatherFixed(selection: Selection<FixedColumn>, allocate: Allocator): TypedArray {
  const { length, columns, sources, starts, cuts } = selection;
  const [{ dtype, shape }] = columns;
  const data = allocate(dtype, length * sizeOf(shape));
  const target = asWords(data);
  const arrays = columns.map((column) => asWords(column.data));
  const width = (target.length / length) | 0;
  for (let run = 0, to = 0; run < cuts.length; run++) {
    const source = arrays[sources[run]];
    const count = cuts[run] * width - to;
    const from = starts[run] * width;
    if (count >= LONG_RUN) target.set(source.subarray(from, from + count), to);
    else for (let word = 0; word < count; word++) target[to + word] = source[from + word];
    to += count;
  }
  return data;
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

/** Places the pieces one after another, joins neighbours, and says where each row then lies. */
function layOut(
  pieces: Pieces,
  allocate: Allocator,
): { starts: Int32Array; ends: Int32Array; size: number } {
  const { length } = pieces.starts;
  const starts = allocate('int32', length) as Int32Array;
  const ends = allocate('int32', length) as Int32Array;
  let [size, last] = [0, -1];
  for (let i = 0; i < length; i++) {
    const source = pieces.sources[i];
    const start = pieces.starts[i];
    const end = pieces.ends[i];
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
  pieces.starts.length = last + 1;
  return { starts, ends, size };
}

function gatherRagged(selection: Selection<RaggedColumn>, allocate: Allocator): RaggedColumn {
  const { length, columns } = selection;
  const [{ form, dtype }] = columns;
  const pieces = piecesOf(selection);
  const { starts, ends, size } = layOut(pieces, allocate);
  const memory = allocate(dtype, size);
  const data = dtype === 'uint8' ? asBuffer(memory) : memory;
  copyPieces(columns, pieces, data);
  return { kind: 'ragged', length, form, dtype, data, starts, ends };
}

function gatherText(selection: Selection<TextColumn>, allocate: Allocator): TextColumn {
  const pieces = piecesOf(selection);
  const { starts, ends } = layOut(pieces, allocate);
  const texts = pieces.starts.map((start, i) =>
    selection.columns[pieces.sources[i]].text.slice(start, pieces.ends[i]),
  );
  return textColumn(texts.join(''), starts, ends);
}
