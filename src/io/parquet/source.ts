import { MillraceError } from '../../errors.ts';
import { endsInside, PlainContents, type Contents } from '../reading/contents.ts';

/** A file's bytes, in any order. */
export interface Source {
  readonly size: number;
  read(offset: number, length: number, what: string): Promise<Buffer>;
}

const MAX_HELD_BYTES = 256 * 1024 * 1024;

/** Parquet is read from its end, so a file that was compressed as a whole is held in memory. */
export async function sourceOf(contents: Contents): Promise<Source> {
  if (contents instanceof PlainContents) {
    // A run's pages lie far apart, and not where its offset is.
    contents.expect(0, 0);
    return { size: contents.size, read: (...range) => contents.read(...range) };
  }
  const { bytes, isEnd, damage } = await contents.peek(0, MAX_HELD_BYTES);
  if (damage !== undefined) throw damage.error;
  if (!isEnd) {
    throw new MillraceError(
      'ERR_LIMIT',
      `a Parquet file that is compressed as a whole may hold ${MAX_HELD_BYTES} bytes at most. ` +
        'Decompress it first.',
    );
  }
  return {
    size: bytes.length,
    async read(offset, length, what) {
      if (offset + length > bytes.length) throw endsInside(what);
      return bytes.subarray(offset, offset + length);
    },
  };
}
