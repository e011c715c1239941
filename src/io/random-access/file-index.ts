import { MillraceError, type ErrorSource } from '../../errors.ts';
import { fileError } from '../../file-error.ts';
import type { Failure } from '../../graph/chunk.ts';
import { publicName } from '../../remote/location.ts';
import { firstAbove } from '../../search.ts';
import { BlockQueue, type Block, type Sharing } from '../reading/block-queue.ts';
import type { Place, Preface } from '../reading/format.ts';
import { BLOCK_SPAN } from '../reading/part.ts';
import type { Head } from '../reading/requests.ts';
import type { Stamp } from '../storage.ts';

/** Consecutive records that one read gives. */
export interface Extent {
  /** The number of its first record in the file. */
  readonly first: number;
  readonly length: number;
  readonly from: Place;
  readonly stop: number;
  /** Where a row starts, if the rows can be read one by one. */
  readonly offsetOf: ((row: number) => number) | undefined;
  /** The line that each row starts on, counted from that of `from`. */
  readonly lines?: Int32Array | undefined;
}

/** Where the records of a file lie. */
export interface FileIndex {
  readonly length: number;
  /** What ends the file after these records. It counts as one more element. */
  readonly failure?: Failure | undefined;
  extentOf(record: number): Extent;
}

/** For an extent whose rows can be read one by one. */
export function placeIn({ from, offsetOf, lines }: Extent, row: number): Place {
  return { ...(lines && { line: from.line! + lines[row] }), offset: offsetOf!(row) };
}

export function sourceIn(path: string, index: FileIndex, record: number): ErrorSource {
  const extent = index.extentOf(record);
  return { path: publicName(path), ...(extent.offsetOf && placeIn(extent, record - extent.first)) };
}

/** Unless the records are all of one size, the threads read through the file once. */
export async function indexFile(head: Head, sharing: Sharing): Promise<FileIndex> {
  const { path, stamp, preface, isCompressed } = head;
  if (isCompressed) throw fileError(cannotSeek(stamp!), { path });
  if (preface?.grid) return gridIndex(preface.start, preface.grid);
  const start = preface?.start ?? { offset: 0 };
  const blocks = new BlockQueue(head, start, { ...sharing, isOutline: true });
  const extents: Extent[] = [];
  let length = 0;
  for (let block; (block = await blocks.shift()) !== null; length += block.records.column.length) {
    if (block.records.column.length > 0) extents.push(extentFrom(length, block));
  }
  return listedIndex(extents, length, blocks.failure);
}

export function listedIndex(
  extents: readonly Extent[],
  length: number,
  failure: Failure | undefined,
): FileIndex {
  const firsts = extents.map(({ first }) => first);
  return { length, failure, extentOf: (record) => extents[firstAbove(firsts, record) - 1] };
}

function extentFrom(first: number, { from, next, records }: Block): Extent {
  // Copies, since a view would keep the whole of a thread's answer.
  const [offsets, lines] = [records.offsets?.slice(), records.lines?.slice()];
  const offsetOf = offsets && ((row: number): number => from.offset + offsets[row]);
  const { length } = records.column;
  return { first, length, from, stop: next.offset, offsetOf, lines };
}

function gridIndex(start: Place, grid: NonNullable<Preface<unknown>['grid']>): FileIndex {
  const { count, recordBytes } = grid;
  const rows = Math.ceil(BLOCK_SPAN / recordBytes);
  return {
    length: count,
    extentOf(record) {
      const first = record - (record % rows);
      const length = Math.min(rows, count - first);
      const offsetOf = (row: number): number => start.offset + (first + row) * recordBytes;
      return { first, length, from: { offset: offsetOf(0) }, stop: offsetOf(length), offsetOf };
    },
  };
}

function cannotSeek({ isSequential }: Stamp): MillraceError {
  const [reason, remedy] = isSequential
    ? ['its server ignores ranges', 'Copy it to a disk']
    : ['it is compressed', 'Decompress it'];
  return new MillraceError(
    'ERR_UNSUPPORTED',
    `${reason}, so globalShuffle() cannot seek in it. ${remedy}, or shuffle the ` +
      'files, read several at once with cycleLength, and add shuffle(bufferSize).',
  );
}
