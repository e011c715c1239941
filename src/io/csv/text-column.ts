import { raggedColumn, textColumn, utf8Column, type Column } from '../../tensor/table/column.ts';
import { invalidText, UNITS } from './block.ts';
import type { Cells } from './cells.ts';

export interface TextPlan {
  readonly label: string;
  readonly fallback: string | Uint8Array | undefined;
}

const { QUOTE } = UNITS;
/** Below this, a loop is quicker than a call to copy. */
const LONG_BYTES = 48;
const NO_BYTES = Buffer.alloc(0);

/** The column whose cells start at `first`. With `isUtf8` they are known to be valid, and are decoded together. */
export function stringColumn(cells: Cells, first: number, plan: TextPlan, isUtf8: boolean): Column {
  const fallback = (plan.fallback ?? '') as string;
  if (isUtf8) {
    const { data, cuts } = gather(cells, first, fallback ? Buffer.from(fallback) : NO_BYTES);
    return utf8Column(data, cuts);
  }
  const texts = decodeEach(cells, first, plan.label).map((text) => text || fallback);
  const cuts = cutsOf(texts);
  return textColumn(texts.join(''), cuts.subarray(0, -1), cuts.subarray(1));
}

/** A UTF-8 file's bytes are taken unchecked. Text in another encoding becomes UTF-8. */
export function binaryColumn(cells: Cells, first: number, plan: TextPlan): Column {
  const fallback = (plan.fallback ?? NO_BYTES) as Uint8Array;
  if (cells.block.encoding === 'utf-8') {
    const { data, cuts } = gather(cells, first, fallback);
    return raggedColumn('bytes', 'uint8', data, cuts);
  }
  const texts = decodeEach(cells, first, plan.label);
  const pieces = texts.map((text) => (text ? Buffer.from(text) : fallback));
  const cuts = cutsOf(pieces);
  return raggedColumn('bytes', 'uint8', Buffer.concat(pieces), cuts);
}

function decodeEach(cells: Cells, first: number, label: string): string[] {
  const texts: string[] = [];
  for (let row = 0; row < cells.rows; row++) {
    const text = cells.text(first + row);
    if (text === undefined) cells.fail(row, invalidText(label, cells.block.encoding));
    texts.push(text ?? '');
  }
  return texts;
}

function cutsOf(pieces: readonly { readonly length: number }[]): Int32Array {
  const cuts = new Int32Array(pieces.length + 1);
  for (let row = 0; row < pieces.length; row++) cuts[row + 1] = cuts[row] + pieces[row].length;
  return cuts;
}

/** Lays the cells' bytes end to end, with doubled quotes made single. */
function gather(cells: Cells, first: number, fallback: Uint8Array) {
  const { starts, ends, escaped, rows } = cells;
  const { units } = cells.block;
  let size = 0;
  for (let cell = first; cell < first + rows; cell++) {
    size += ends[cell] - starts[cell] || fallback.length;
  }
  const data = Buffer.allocUnsafe(size);
  const cuts = cells.allocate('int32', rows + 1);
  let length = (cuts[0] = 0);
  for (let row = 0; row < rows; row++) {
    const start = starts[first + row];
    const end = ends[first + row];
    if (escaped[first + row] === 1) {
      for (let at = start; at < end; at++) {
        const unit = (data[length++] = units[at]);
        if (unit === QUOTE) at++;
      }
    } else if (end - start >= LONG_BYTES) {
      data.set(new Uint8Array(units.buffer, units.byteOffset + start, end - start), length);
      length += end - start;
    } else if (end > start) {
      for (let at = start; at < end; at++) data[length++] = units[at];
    } else if (fallback.length > 0) {
      data.set(fallback, length);
      length += fallback.length;
    }
    cuts[row + 1] = length;
  }
  return { data: data.subarray(0, length), cuts };
}
