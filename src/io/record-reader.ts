import type { Awaitable } from '../awaitable.ts';

/** The records of one file, from its start or from a position that an earlier reader gave. */
export interface RecordReader<Position> {
  /**
   * Up to `limit` records, which is at least 1; synchronously when they are buffered. An empty
   * array is the end. A bad record is a `MillraceError` in its place. A failure of the whole file
   * is one such entry after the good records, and then the end. Only a failure to resume rejects.
   */
  read(limit: number): Awaitable<unknown[]>;
  /** Where the next record starts, as small immutable data. Valid at any moment. */
  position(): Position;
  /** Frees the file, at any moment. Pending and later reads give no records. */
  close(): void;
}
