import { MillraceError } from '../../errors.ts';
import { bytesColumn } from '../../tensor/table/column.ts';
import type { Compression } from '../compression.ts';
import { DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Parser } from '../reading/deferred.ts';
import type { Problem, Records } from '../reading/format.ts';
import { scan } from '../reading/scan.ts';
import { CHECKSUM_BYTES, Frames, HEADER_BYTES } from './frame.ts';

/** Whatever `maxRecordBytes` says, since a column's offsets are 32-bit. */
const LARGEST_RECORD_BYTES = 2 ** 30;

export const parser: Parser<FileOptions, undefined> = {
  open: async () => ({ layout: undefined, start: { offset: 0 } }),

  read({ contents, options }, from, stop) {
    const { maxRecordBytes = DEFAULT_MAX_RECORD_BYTES } = options;
    const limit = Math.min(maxRecordBytes, LARGEST_RECORD_BYTES);
    return scan(contents, from, stop, (bytes, span) => parse(bytes, span, from.offset, limit));
  },

  async locate({ contents }, offset, stop) {
    const { bytes } = await contents.peek(offset, stop - offset + HEADER_BYTES - 1);
    const frames = new Frames(bytes);
    for (let at = 0; at + HEADER_BYTES <= bytes.length; at++) {
      // The length rules out most places at once.
      const isShort = frames.lengthAt(at) <= LARGEST_RECORD_BYTES;
      if (isShort && frames.isHeader(at)) return { offset: offset + at };
    }
    return undefined;
  },
};

function parse(bytes: Buffer, span: number, offset: number, limit: number): Records | undefined {
  const frames = new Frames(bytes);
  const offsets: number[] = [];
  const problems: Problem[] = [];
  let at = 0;
  while (at < span && at + HEADER_BYTES <= bytes.length) {
    const length = frames.lengthAt(at);
    const isHeader = frames.isHeader(at);
    if (at === 0 && !isHeader) throw offset === 0 ? notTFRecords(bytes) : damagedLength(offset);
    if (at === 0 && length > limit) throw tooLarge(offset, length, limit);
    const end = at + HEADER_BYTES + length;
    if (!isHeader || length > limit || end + CHECKSUM_BYTES > bytes.length) break;
    if (!frames.isSound(at + HEADER_BYTES, end)) problems.push(damagedData(offsets.length));
    offsets.push(at);
    at = end + CHECKSUM_BYTES;
  }
  if (at === 0) return undefined;
  const starts = new Int32Array(offsets.length);
  const ends = new Int32Array(offsets.length);
  for (let row = 0; row < offsets.length; row++) {
    starts[row] = offsets[row] + HEADER_BYTES;
    ends[row] = (row + 1 < offsets.length ? offsets[row + 1] : at) - CHECKSUM_BYTES;
  }
  const column = bytesColumn(bytes, starts, ends);
  return { column, problems, offsets: new Int32Array(offsets), next: { offset: offset + at } };
}

function damagedData(row: number): Problem {
  const message = 'the record is damaged: it does not match its checksum.';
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
