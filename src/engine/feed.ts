import type { Awaitable } from '../awaitable.ts';
import { Backlog } from '../graph/backlog.ts';
import { CHUNK_LIMIT, type Chunk } from '../graph/chunk.ts';
import type { Mark } from '../graph/mark.ts';
import type { Stream } from './streams/stream.ts';

/** Where a consumer stands in a stream. */
export interface Standpoint {
  readonly mark: Mark;
  /** How many of the elements after the mark went to other hosts. The stream may end among them. */
  readonly pending: number;
}

/** What an iterator reads. Its positions count from where it was opened. */
export interface Feed {
  /** The next chunk. The consumer is done with the one before. */
  pull(): Awaitable<Chunk>;
  /** For a position from the start of the latest chunk on. */
  standAt(position: number): Standpoint;
  /** Passes over all of it, and says how many elements that were. */
  skipAll(): Awaitable<number>;
}

/** Every element of a stream. */
export function wholeFeed(stream: Stream): Feed {
  const backlog = new Backlog(stream);
  const start = stream.position;
  return {
    pull() {
      backlog.forgetBefore(stream.position);
      return backlog.pull(CHUNK_LIMIT);
    },
    standAt: (position) => ({ mark: backlog.markAt(start + position), pending: 0 }),
    skipAll: () => stream.skip(Infinity),
  };
}
