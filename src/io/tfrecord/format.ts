import { MillraceError } from '../../errors.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { bytesColumn } from '../../tensor/table/column.ts';
import type { Compression } from '../compression.ts';
import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Format, Problem, Records } from '../reading/format.ts';
import { scan } from '../reading/scan.ts';
import { CHECKSUM_BYTES, HEADER_BYTES, isHeader, isSound, lengthAt, viewOf } from './frame.ts';

/** Whatever `maxRecordBytes` says, since a column's offsets are 32-bit. */
const LARGEST_RECORD_BYTES = 2 ** 30;

export const tfrecordFormat: Format<FileOptions, undefined> = {
  op: 'readTFRecords',
  known: [],
  check: checkFileOptions,
  spec: () => scalarSpec('bytes'),
  open: async () => ({ layout: undefined, start: { offset: 0 } }),

  read({ contents, options }, from, stop) {
    const { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
    const limit = Math.min(maxRecordBytes, LARGEST_RECORD_BYTES);
    return scan(contents, from, stop, (bytes, span) => parse(bytes, span, from.offset, limit));
  },

  async locate({ contents }, offset, stop) {
    const { bytes } = await contents.peek(offset, stop - offset + HEADER_BYTES - 1);
    const view = viewOf(bytes);
    for (let at = 0; at + HEADER_BYTES <= bytes.length; at++) {
      // The upper half of a length is zero, which rules out most places at once.
      if (view.getInt32(at + 4) === 0 && isHeader(view, at)) return { offset: offset + at };
    }
    return undefined;
  },
};

function parse(bytes: Buffer, span: number, offset: number, limit: number): Records | undefined {
  const view = viewOf(bytes);
  const count = countWhole(view, span, limit);
  if (count === 0) {
    if (bytes.length < HEADER_BYTES) return undefined;
    if (!isHeader(view, 0)) throw offset === 0 ? notTFRecords(bytes) : damagedLength(offset);
    if (lengthAt(view, 0) > limit) throw tooLarge(offset, lengthAt(view, 0), limit);
    return undefined;
  }
  const offsets = new Int32Array(count);
  const starts = new Int32Array(count);
  const ends = new Int32Array(count);
  const problems: Problem[] = [];
  let at = 0;
  for (let row = 0; row < count; row++) {
    offsets[row] = at;
    starts[row] = at + HEADER_BYTES;
    ends[row] = starts[row] + view.getInt32(at, true);
    if (!isSound(view, starts[row], ends[row])) problems.push(damagedData(row, offset + at));
    at = ends[row] + CHECKSUM_BYTES;
  }
  const column = bytesColumn(bytes, starts, ends);
  return { column, problems, offsets, next: { offset: offset + at } };
}

/** How many records in a row start within `span`, have an acceptable header, and end in `view`. */
function countWhole(view: DataView, span: number, limit: number): number {
  const size = view.byteLength;
  let count = 0;
  for (let at = 0; at < span && at + HEADER_BYTES <= size && isHeader(view, at); count++) {
    const length = lengthAt(view, at);
    at += HEADER_BYTES + length + CHECKSUM_BYTES;
    if (length > limit || at > size) break;
  }
  return count;
}

function damagedData(row: number, offset: number): Problem {
  const message = `the record at byte ${offset} is damaged: it does not match its checksum.`;
  return { row, code: 'ERR_DATA_LOSS', message };
}

function damagedLength(offset: number): MillraceError {
  return new MillraceError(
    'ERR_DATA_LOSS',
    `the length of the record at byte ${offset} does not match its checksum, ` +
      'so the rest of the file is lost.',
  );
}

function notTFRecords(head: Buffer): MillraceError {
  const compression = compressionShownBy(head);
  return new MillraceError(
    'ERR_DATA_LOSS',
    compression === undefined
      ? 'it does not begin with a valid record. It is damaged, or is not a TFRecord file.'
      : `it begins like a ${compression} file, not with a record. Set compression: '${compression}'.`,
  );
}

function compressionShownBy(head: Buffer): Compression | undefined {
  if (head.readUInt16BE() === 0x1f8b) return 'gzip';
  if (head.readUInt32BE() === 0x28b52ffd) return 'zstd';
  return head[0] === 0x78 && head.readUInt16BE() % 31 === 0 ? 'zlib' : undefined;
}

function tooLarge(offset: number, length: number, limit: number): MillraceError {
  const advice = length > LARGEST_RECORD_BYTES ? '' : ' Raise maxRecordBytes to read it.';
  return new MillraceError(
    'ERR_LIMIT',
    `the record at byte ${offset} has ${length} bytes, and the limit is ${limit}.${advice}`,
  );
}
