import { raggedColumn, textColumn, utf8Column, type Column } from '../../tensor/table/column.ts';
import { invalidText } from './block.ts';
import type { Cells } from './cells.ts';

export interface TextPlan {
  readonly label: string;
  readonly fallback: string | Uint8Array | undefined;
}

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

/** Lays the cells' bytes end to end, with the fallback for those that are empty. */
function gather(cells: Cells, first: number, fallback: Uint8Array) {
  const joined = cells.scratch.joinText(first, cells.rows);
  const cuts = cells.allocate('int32', cells.rows + 1);
  cuts.set(joined.cuts);
  const pieces: Uint8Array[] = [];
  let [taken, added] = [0, 0];
  for (let row = 0; fallback.length > 0 && row < cells.rows; row++) {
    const end = joined.cuts[row + 1];
    if (end === joined.cuts[row]) {
      if (end > taken) pieces.push(joined.bytes.subarray(taken, (taken = end)));
      pieces.push(fallback);
      added += fallback.length;
    }
    cuts[row + 1] = end + added;
  }
  return { data: Buffer.concat([...pieces, joined.bytes.subarray(taken)]), cuts };
}
