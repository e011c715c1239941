import { firstAbove } from '../../search.ts';
import type { Catalog, IndexedFile } from './catalog.ts';
import type { Extent } from './file-index.ts';
import type { FileVisits, PickRequest, Visit } from './picking.ts';

/** What one task fetches: the sorted records from `start` up to `end`. */
export interface Errand extends PickRequest {
  readonly start: number;
  end: number;
  readonly files: FileVisits[];
}

/** A read costs about as much as decoding this many bytes. */
const READ_COST = 4096;
const REMOTE_READ_COST = 64 * 1024;
/** Some ten milliseconds of work. */
const ERRAND_COST = 1024 * 1024;

/** Divides the work of fetching some ascending records. None of them may be a file's failure. */
export function planErrands({ files, firsts }: Catalog, records: Float64Array): Errand[] {
  const errands: Errand[] = [];
  let cost = Infinity;
  let visited: IndexedFile | undefined;
  for (let next = 0; next < records.length;) {
    if (cost >= ERRAND_COST) {
      errands.push({ start: next, end: next, files: [] });
      [cost, visited] = [0, undefined];
    }
    const errand = errands.at(-1)!;
    const number = firstAbove(firsts, records[next]) - 1;
    const { path, stamp, layout, index } = files[number];
    if (visited !== files[number]) errand.files.push({ path, stamp: stamp!, layout, visits: [] });
    visited = files[number];

    const extent = index.extentOf(records[next] - firsts[number]);
    const first = firsts[number] + extent.first;
    const rows: number[] = [];
    while (records[next] < first + extent.length) rows.push(records[next++] - first);
    const readCost = stamp!.edition ? REMOTE_READ_COST : READ_COST;
    for (const visit of visitsTo(extent, rows, readCost)) {
      errand.files.at(-1)!.visits.push(visit);
      cost += readCost + visit.stop - visit.from.offset;
    }
    errand.end = next;
  }
  return errands;
}

/** A read for each row, unless one for the whole extent costs less. */
function visitsTo(
  { length, from, stop, placeOf }: Extent,
  rows: number[],
  readCost: number,
): Visit[] {
  const bytes = stop - from.offset;
  if (!placeOf || rows.length * (readCost + bytes / length) > bytes) return [{ from, stop, rows }];
  return rows.map((row) => ({
    from: placeOf(row),
    stop: row + 1 < length ? placeOf(row + 1).offset : stop,
    rows: [0],
  }));
}
