import { MillraceError } from '../../errors.ts';
import { valueColumn } from '../../tensor/table/column.ts';
import { DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import { locateIn, offsetsIn, recordsBetween } from '../fixed-length/grid.ts';
import { endsInside, type Contents } from '../reading/contents.ts';
import type { Parser } from '../reading/deferred.ts';
import type { Records } from '../reading/format.ts';
import { decodeRows } from './decode.ts';
import { blockBoundaries, readFortranBlock } from './fortran.ts';
import { readLayout, type ArrayLayout } from './header.ts';

/** Rows of no bytes cost a file nothing, so its size does not bound them. */
const MAX_EMPTY_ROWS = 1_000_000;

const endOf = ({ start, rows, recordBytes }: ArrayLayout): number => start + rows * recordBytes;

export const parser: Parser<FileOptions, ArrayLayout> = {
  async open(contents, { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES }) {
    const layout = await readLayout(contents);
    checkLimits(layout, maxRecordBytes);
    const boundaries = layout.isFortran ? blockBoundaries(contents, layout) : undefined;
    const { rows: count, recordBytes, isFortran } = layout;
    const isGrid = !isFortran && recordBytes > 0 && contents.size === endOf(layout);
    const grid = isGrid ? { count, recordBytes } : undefined;
    return { layout, start: { offset: layout.start }, boundaries, grid };
  },

  async read({ contents, layout }, { offset }, stop) {
    const { start, rows, recordBytes } = layout;
    const end = endOf(layout);
    if (offset >= end) {
      await checkEnd(contents, end);
      if (recordBytes > 0 || rows === 0 || offset > end) {
        return { column: valueColumn([]), next: { offset }, isLast: true };
      }
      // Rows of no bytes all lie at the end, and the place after them has to differ.
      return { ...decode(layout, Buffer.alloc(0), rows), next: { offset: end + 1 }, isLast: true };
    }
    const bytes = layout.isFortran
      ? await readFortranBlock(contents, layout, (offset - start) / recordBytes)
      : await readRows(contents, layout, offset, Math.min(stop, end));
    if (bytes.length === 0) throw endsInside(`the array of ${rows} rows`);
    const next = { offset: offset + bytes.length };
    const records = decode(layout, bytes, bytes.length / recordBytes);
    return { ...records, next, isLast: next.offset === end && contents.size === end };
  },

  locate: ({ layout }, offset, stop) =>
    Promise.resolve(
      layout.isFortran ? undefined : locateIn(layout, offset, Math.min(stop, endOf(layout))),
    ),
};

function checkLimits({ rows, recordBytes }: ArrayLayout, maxRecordBytes: number): void {
  if (rows > 0 && recordBytes > maxRecordBytes) {
    throw new MillraceError(
      'ERR_LIMIT',
      `a row has ${recordBytes} bytes, and maxRecordBytes is ${maxRecordBytes}. Raise it.`,
    );
  }
  if (recordBytes === 0 && rows > MAX_EMPTY_ROWS) {
    throw new MillraceError(
      'ERR_LIMIT',
      `it has ${rows} rows with nothing in them, and the most allowed is ${MAX_EMPTY_ROWS}.`,
    );
  }
}

/** The rows up to `stop`, or as many of them as are whole. */
async function readRows(
  contents: Contents,
  layout: ArrayLayout,
  offset: number,
  stop: number,
): Promise<Buffer> {
  const { recordBytes } = layout;
  const wanted = recordsBetween(layout, offset, stop) * recordBytes;
  const { bytes, damage } = await contents.peek(offset, wanted);
  if (damage !== undefined && bytes.length < recordBytes) throw damage.error;
  return bytes.subarray(0, bytes.length - (bytes.length % recordBytes));
}

function decode(layout: ArrayLayout, bytes: Buffer, length: number): Omit<Records, 'next'> {
  const badRows = new Set<number>();
  const column = decodeRows(layout.type, { bytes, length, shape: layout.rowShape }, badRows);
  const problems = [...badRows]
    .sort((a, b) => a - b)
    .map((row) => ({ row, code: 'ERR_DATA_LOSS', message: 'a string is not UTF-32.' }) as const);
  return { column, problems, offsets: layout.isFortran ? undefined : offsetsIn(layout, length) };
}

/** This also reaches the checksum of a compressed file. */
async function checkEnd(contents: Contents, end: number): Promise<void> {
  const { bytes, damage } = await contents.peek(end, 1);
  if (bytes.length > 0) {
    throw new MillraceError(
      'ERR_DATA_LOSS',
      'more data follows the array. If several arrays were saved to it, give each its own file.',
    );
  }
  if (damage !== undefined) throw damage.error;
}
