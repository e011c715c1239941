import { Row } from '../../tensor/table/row.ts';
import type { FileOptions } from '../file-options.ts';
import { PlainContents } from '../reading/contents.ts';
import type { Format, OpenFile, Place } from '../reading/format.ts';
import { BLOCK_SPAN, MARGIN_BYTES } from '../reading/part.ts';
import { readJoined, type Ranges, type Stamp, type StoredFile } from '../storage.ts';

// A parser takes far longer to start than to parse one small record. So scattered records are laid
// end to end, and parsed as if the file had nothing between them.

/** Ascending records of one file, each with the bytes up to the next in that file. */
export interface Scattered extends Ranges {
  /** The place of the first. */
  readonly from: Place;
}

/** A read costs about as much as this many more bytes in one. */
export const readCostOf = ({ edition }: Stamp): number => (edition ? 64 * 1024 : 2048);

/** The records after the gaps have been closed. */
export interface Splice {
  /** The file as it would be if they lay just before what follows the last of them. */
  readonly contents: PlainContents;
  readonly from: Place;
  /** Where each starts in `contents`, and where the last ends. */
  readonly cuts: readonly number[];
}

export async function splice(path: string, file: StoredFile, records: Scattered): Promise<Splice> {
  const { starts, ends } = records;
  const stop = ends.at(-1)!;
  // A parser looks past a record to see that it has ended.
  const end = Math.min(stop + MARGIN_BYTES, file.stamp.size);
  const held = await readClosedUp(file, { starts: [...starts, stop], ends: [...ends, end] });
  const offset = end - held.length;
  const cuts = [offset];
  starts.forEach((start, i) => cuts.push(cuts[i] + ends[i] - start));

  async function read(start: number, length: number): Promise<Buffer> {
    if (start < offset || start >= end) return file.read(start, length);
    const bytes = held.subarray(start - offset, start - offset + length);
    if (bytes.length === length) return bytes;
    return Buffer.concat([bytes, await file.read(end, length - bytes.length)]);
  }
  const contents = new PlainContents(path, { stamp: file.stamp, read, close: () => file.close() });
  return { contents, from: { ...records.from, offset }, cuts };
}

/** The ranges' bytes, end to end. Those that lie close share a read. */
async function readClosedUp(file: StoredFile, { starts, ends }: Ranges): Promise<Buffer> {
  const widestGap = readCostOf(file.stamp);
  const reads: Ranges = { starts: [], ends: [] };
  let size = 0;
  const places = starts.map((start, i) => {
    const gap = i === 0 ? Infinity : start - ends[i - 1];
    if (gap >= 0 && gap <= widestGap) size += gap;
    else reads.starts.push(start);
    reads.ends[reads.starts.length - 1] = ends[i];
    size += ends[i] - start;
    return size - (ends[i] - start);
  });
  const bytes = await readJoined(file, reads);
  let filled = 0;
  places.forEach((place, i) => {
    bytes.copyWithin(filled, place, place + ends[i] - starts[i]);
    filled += ends[i] - starts[i];
  });
  return bytes.subarray(0, filled);
}

/**
 * A row for each record that parses well from exactly its own bytes. The others are left out: they
 * are bad, or have run into a new neighbour, as a line that ends in CR does before an empty one.
 */
export async function parseSplice<Options extends FileOptions, Layout>(
  format: Format<Options, Layout>,
  file: Omit<OpenFile<Options, Layout>, 'contents'>,
  { contents, from, cuts }: Splice,
): Promise<(Row | undefined)[]> {
  const rows: (Row | undefined)[] = [];
  const stop = cuts.at(-1)!;
  for (let place = from, record = 0; place.offset < stop;) {
    const block = await format
      .read({ ...file, contents }, place, Math.min(stop, place.offset + BLOCK_SPAN))
      .catch(() => undefined);
    if (block === undefined) break;
    const { column, offsets = [], problems, next } = block;
    const table = { column, rowBytes: 0, sourceOf: undefined };
    const bad = new Set(problems?.map(({ row }) => row));
    for (let row = 0; row < offsets.length; row++) {
      const start = place.offset + offsets[row];
      const end = row + 1 < offsets.length ? place.offset + offsets[row + 1] : next.offset;
      while (cuts[record] < start) record++;
      const isExact = cuts[record] === start && cuts[record + 1] === end;
      if (isExact && !bad.has(row)) rows[record] = new Row(table, row);
    }
    if (block.isLast) break;
    place = next;
  }
  return rows;
}
