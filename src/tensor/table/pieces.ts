import { Memory } from '../copy.ts';
import type { TypedArray } from '../dtypes.ts';
import type { RaggedColumn, TextColumn } from './column.ts';
import type { Selection } from './selection.ts';

/** Stretches of columns' data, each with its place in another array. */
export interface Pieces {
  readonly sources: number[];
  readonly starts: number[];
  readonly ends: number[];
  readonly places: number[];
}

/** One for each row, with the places still to be chosen. */
export function piecesOf(selection: Selection<RaggedColumn | TextColumn>): Pieces {
  const { length, columns, cuts } = selection;
  const sources = new Array<number>(length);
  const starts = new Array<number>(length);
  const ends = new Array<number>(length);
  for (let run = 0, i = 0; run < cuts.length; run++) {
    const source = selection.sources[run];
    const column = columns[source];
    for (let row = selection.starts[run]; i < cuts[run]; i++, row++) {
      sources[i] = source;
      starts[i] = column.starts[row];
      ends[i] = column.ends[row];
    }
  }
  return { sources, starts, ends, places: new Array<number>(length) };
}

/** Rows of one column are copied from again and again. */
const memories = new WeakMap<RaggedColumn, Memory>();

function memoryOf(column: RaggedColumn): Memory {
  let memory = memories.get(column);
  if (memory === undefined) memories.set(column, (memory = new Memory(column.data)));
  return memory;
}

/** Pieces are fetched so many at a time, which the nearest cache has room for. */
const FETCHED_PIECES = 32;

/** `target` has the columns' dtype. */
export function copyPieces(
  columns: readonly RaggedColumn[],
  { sources, starts, ends, places }: Pieces,
  target: TypedArray,
): void {
  const unit = target.BYTES_PER_ELEMENT;
  const into = new Memory(target);
  const from = columns.map(memoryOf);
  const areScattered = columns.length > 2;
  for (let first = 0; first < starts.length; first += FETCHED_PIECES) {
    const last = Math.min(starts.length, first + FETCHED_PIECES);
    for (let i = first; areScattered && i < last; i++) {
      from[sources[i]].fetch(starts[i] * unit, ends[i] * unit);
    }
    for (let i = first; i < last; i++) {
      into.copy(places[i] * unit, from[sources[i]], starts[i] * unit, ends[i] * unit);
    }
  }
}
