import { valueColumn } from '../../tensor/table/column.ts';
import { endsInside, type Contents } from './contents.ts';
import type { Place, Records } from './format.ts';

/**
 * Parses whole records from the start of `bytes`, up to the first place at or past `stop` bytes.
 * It gives undefined if not even one is whole, and is then shown more. So it must refuse a record
 * as soon as that is known to be over the limit.
 */
export type Parse<At extends Place> = (
  bytes: Buffer,
  stop: number,
  isEnd: boolean,
) => Records<At> | undefined;

/** Room for the record that lies across the stop. */
const OVERHANG_BYTES = 8 * 1024;

/** The `read` of a format whose records show their own ends. */
export async function scan<At extends Place>(
  contents: Contents,
  from: At,
  stop: number,
  parse: Parse<At>,
): Promise<Records<At>> {
  const span = stop - from.offset;
  for (let length = span + OVERHANG_BYTES; ; length *= 2) {
    const { bytes, isEnd, damage } = await contents.peek(from.offset, length);
    if (isEnd && bytes.length === 0) return { column: valueColumn([]), next: from, isLast: true };
    const records = parse(bytes, span, isEnd);
    if (records !== undefined) {
      const isLast = isEnd && records.next.offset === from.offset + bytes.length;
      return isLast ? { ...records, isLast } : records;
    }
    if (damage !== undefined) throw damage.error;
    if (isEnd) throw endsInside('a record');
  }
}
