import { firstAbove } from '../../search.ts';
import { BLOCK_SPAN } from '../reading/part.ts';
import type { Catalog, IndexedFile } from './catalog.ts';
import { placeIn, type Extent } from './file-index.ts';
import type { FileVisits, PickRequest } from './picking.ts';
import { readCostOf } from './splice.ts';

/** What one task fetches: the sorted records from `start` up to `end`. */
export interface Errand extends PickRequest {
  readonly start: number;
  end: number;
  readonly files: FileVisits[];
}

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
    cost += addVisits(errand.files.at(-1)!, extent, rows);
    errand.end = next;
  }
  return errands;
}

/** Gives about what it costs to fetch these rows, in bytes. */
function addVisits({ stamp, visits }: FileVisits, extent: Extent, rows: number[]): number {
  const { length, from, stop, offsetOf } = extent;
  const readCost = readCostOf(stamp);
  if (offsetOf === undefined) {
    visits.push({ from, stop, rows });
    return readCost + stop - from.offset;
  }
  let cost = 0;
  for (const row of rows) {
    const start = offsetOf(row);
    const end = row + 1 < length ? offsetOf(row + 1) : stop;
    const last = visits.at(-1);
    let gap = Infinity;
    // A record that was refused unread may be vast, or claim more than the file has.
    const goesAlone = end - start > BLOCK_SPAN || end > stamp.size;
    if (goesAlone) visits.push({ from: placeIn(extent, row), stop: end, rows: [0] });
    else if (last === undefined || 'rows' in last) {
      visits.push({ from: placeIn(extent, row), starts: [start], ends: [end] });
    } else {
      gap = Math.abs(start - last.ends.at(-1)!);
      last.starts.push(start);
      last.ends.push(end);
    }
    cost += Math.min(gap, readCost) + end - start;
  }
  return cost;
}
