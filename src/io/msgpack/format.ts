import { crc32 } from 'node:zlib';
import { MillraceError } from '../../errors.ts';
import { valueColumn } from '../../tensor/table/column.ts';
import { checkFileOptions, type FileOptions } from '../file-options.ts';
import { endsInside } from '../reading/contents.ts';
import type { Format } from '../reading/format.ts';
import { MAX_PIECE_BYTES } from '../writing/shard-encoder.ts';
import { HEADER_BYTES, headerOf, MAGIC, VERSION, type Header } from './block.ts';
import { unpackColumn } from './payload.ts';

/** Reads a block at a time. */
export const msgpackFormat: Format<FileOptions, undefined> = {
  op: 'readMessagePack',
  known: [],
  check: checkFileOptions,
  spec: () => undefined,
  open: async () => ({ layout: undefined, start: { offset: 0 } }),

  async read({ contents, options }, from) {
    const { offset } = from;
    const { bytes, damage } = await contents.peek(offset, HEADER_BYTES);
    if (bytes.length < HEADER_BYTES) {
      if (damage !== undefined) throw damage.error;
      if (bytes.length > 0) throw endsInside('a block');
      return { column: valueColumn([]), next: from, isLast: true };
    }
    const { length, checksum } = checkHeader(headerOf(bytes), offset, options);
    const payload = await contents.read(offset + HEADER_BYTES, length, 'a block');
    if (crc32(payload) !== checksum) throw damagedBlock(offset);
    const next = { offset: offset + HEADER_BYTES + length };
    return { column: unpackColumn(payload), next, isLast: next.offset === contents.size };
  },

  async locate({ contents }, offset, stop) {
    const { bytes } = await contents.peek(offset, stop - offset + HEADER_BYTES - 1);
    for (let at = bytes.indexOf(MAGIC); at !== -1; at = bytes.indexOf(MAGIC, at + 1)) {
      if (headerOf(bytes.subarray(at)) !== undefined) return { offset: offset + at };
    }
    return undefined;
  },
};

function checkHeader(header: Header | undefined, offset: number, options: FileOptions): Header {
  if (header === undefined) throw damagedBlock(offset);
  if (header.version !== VERSION) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `its blocks have format version ${header.version}, and this millrace reads ${VERSION}. Upgrade it.`,
    );
  }
  const limit = Math.min(options.maxRecordBytes ?? Infinity, MAX_PIECE_BYTES);
  if (header.length <= limit) return header;
  throw new MillraceError(
    'ERR_LIMIT',
    `the block at byte ${offset} has ${header.length} bytes, and maxRecordBytes allows ${limit}.`,
  );
}

function damagedBlock(offset: number): MillraceError {
  const message = `the block at byte ${offset} is damaged: it does not match its checksum.`;
  return new MillraceError('ERR_DATA_LOSS', message);
}
