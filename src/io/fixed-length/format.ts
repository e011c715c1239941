import { MillraceError, type ErrorCode } from '../../errors.ts';
import { integer } from '../../graph/params.ts';
import { scalarSpec } from '../../tensor/spec.ts';
import { bytesColumn } from '../../tensor/table/column.ts';
import { checkFileOptions, DEFAULT_MAX_RECORD_BYTES, type FileOptions } from '../file-options.ts';
import type { Format } from '../reading/format.ts';
import { locateIn, offsetsIn, recordsBetween, type Grid } from './grid.ts';

export interface FixedLengthOptions extends FileOptions {
  readonly recordBytes: number;
  /** Passed over at the start of each file. The default is 0. */
  readonly headerBytes?: number | undefined;
  /** Passed over at the end of each file. The default is 0. */
  readonly footerBytes?: number | undefined;
}

/** A column counts its bytes in 32 bits. */
const LARGEST_RECORD_BYTES = 2 ** 30;

export const fixedLengthFormat: Format<FixedLengthOptions, Grid> = {
  op: 'readFixedLength',
  known: ['recordBytes', 'headerBytes', 'footerBytes'],
  check: ({ recordBytes, headerBytes = 0, footerBytes = 0, ...options }) => ({
    recordBytes: integer('recordBytes', recordBytes, 1),
    headerBytes: integer('headerBytes', headerBytes, 0),
    footerBytes: integer('footerBytes', footerBytes, 0),
    ...checkFileOptions(options),
  }),
  spec: () => scalarSpec('bytes'),

  async open({ size }, options) {
    const { recordBytes, headerBytes = 0, footerBytes = 0 } = options;
    const limit = Math.min(
      LARGEST_RECORD_BYTES,
      options.maxRecordBytes ?? DEFAULT_MAX_RECORD_BYTES,
    );
    if (recordBytes > limit) {
      throw new MillraceError(
        'ERR_LIMIT',
        `a record of ${recordBytes} bytes is over the limit of ${limit}. ` +
          `maxRecordBytes raises it, up to ${LARGEST_RECORD_BYTES}.`,
      );
    }
    // Wrong sizes would make every record wrong, so where they show at once, none is given.
    const body = size === undefined ? 0 : size - headerBytes - footerBytes;
    if (body < 0 || body % recordBytes !== 0) throw misfit('ERR_INVALID_ARGUMENT', size!, options);
    const grid = size === undefined ? undefined : { count: body / recordBytes, recordBytes };
    return { layout: { start: headerBytes, recordBytes }, start: { offset: headerBytes }, grid };
  },

  async read({ contents, options, layout }, { offset }, stop) {
    const { recordBytes, footerBytes = 0 } = options;
    const wanted = recordsBetween(layout, offset, stop) * recordBytes;
    // Bytes are known to be a record only if a footer's worth follows them.
    const { bytes, isEnd, damage } = await contents.peek(offset, wanted + footerBytes);
    const body = bytes.length - footerBytes;
    const count = Math.floor(Math.max(0, body) / recordBytes);
    const isLast = isEnd && body === count * recordBytes;
    if (count === 0 && !isLast) {
      throw damage ? damage.error : misfit('ERR_DATA_LOSS', offset + bytes.length, options);
    }
    const cuts = offsetsIn(layout, count + 1);
    const offsets = cuts.subarray(0, count);
    const column = bytesColumn(bytes.subarray(0, cuts[count]), offsets, cuts.subarray(1));
    return { column, offsets, next: { offset: offset + cuts[count] }, isLast };
  },

  locate: ({ contents, options: { footerBytes = 0 }, layout }, offset, stop) =>
    Promise.resolve(locateIn(layout, offset, Math.min(stop, contents.size! - footerBytes))),
};

function misfit(code: ErrorCode, size: number, options: FixedLengthOptions): MillraceError {
  const { recordBytes, headerBytes, footerBytes } = options;
  return new MillraceError(
    code,
    `its ${size} bytes are not a header of ${headerBytes}, whole records of ${recordBytes} and a ` +
      `footer of ${footerBytes}. It is cut short, or recordBytes, headerBytes or footerBytes is wrong.`,
  );
}
