import { isRowList, RowList } from '../tensor/table/row-list.ts';
import type { Chunk } from './chunk.ts';

/** A chunk, or the same with no object for each of its rows. A list of rows holds no failure. */
export type Packed = Chunk | RowList;

export const expand = (packed: Packed): Chunk => (Array.isArray(packed) ? packed : packed.toRows());

/** The elements of all parts, which stay packed if all of them are. */
export function join(given: readonly Packed[]): Packed {
  const parts = given.filter(({ length }) => length > 0);
  if (parts.length < 2) return parts[0] ?? [];
  if (parts.every(isRowList)) return RowList.join(parts);
  const chunk: Chunk = [];
  for (const part of parts) for (const element of expand(part)) chunk.push(element);
  return chunk;
}

/** Takes `blockLength` elements from each part in turn. The parts are of one length. */
export function weave(parts: readonly Packed[], blockLength: number): Packed {
  const isRun = (part: Packed): part is RowList => isRowList(part) && part.cuts.length === 1;
  if (parts.every(isRun)) return RowList.weave(parts, blockLength);
  const chunks = parts.map(expand);
  const woven: Chunk = [];
  for (let start = 0; start < chunks[0].length; start += blockLength) {
    for (const chunk of chunks) {
      for (let i = start; i < start + blockLength; i++) woven.push(chunk[i]);
    }
  }
  return woven;
}

/** Collects elements, to be joined once. */
export class Bundle {
  length = 0;
  #parts: Packed[] = [];

  add(part: Packed): void {
    if (part.length === 0) return;
    this.length += part.length;
    this.#parts.push(part);
  }

  /** Gives up all of them. */
  take(): Packed {
    const parts = this.#parts;
    this.length = 0;
    this.#parts = [];
    return join(parts);
  }
}
