import { Memory } from '../copy.ts';
import type { TypedArray } from '../dtypes.ts';
import type { RaggedColumn } from './column.ts';
import type { Selection } from './selection.ts';

/** Stretches of columns' data, each with its place in another array. */
export interface Pieces {
  readonly sources: number[];
  readonly starts: number[];
  readonly ends: number[];
  readonly places: number[];
}

/** One for each row, with the places still to be chosen. */
export function piecesOf({ length, columns, sources, rows }: Selection<RaggedColumn>): Pieces {
  const [starts, ends] = [new Array<number>(length), new Array<number>(length)];
  for (let i = 0; i < length; i++) {
    starts[i] = columns[sources[i]].starts[rows[i]];
    ends[i] = columns[sources[i]].ends[rows[i]];
  }
  return { sources: sources as number[], starts, ends, places: new Array<number>(length) };
}

/** `target` has the columns' dtype. */
export function copyPieces(
  columns: readonly RaggedColumn[],
  { sources, starts, ends, places }: Pieces,
  target: TypedArray,
): void {
  const unit = target.BYTES_PER_ELEMENT;
  const into = new Memory(target);
  const memories = columns.map(({ data }) => new Memory(data));
  for (let i = 0; i < starts.length; i++) {
    into.copy(places[i] * unit, memories[sources[i]], starts[i] * unit, ends[i] * unit);
  }
}
