import { channel } from 'node:diagnostics_channel';

/** A stretch of work on one thread. */
export interface Span {
  /** The `threadId` of a pool thread, or null for the calling thread. */
  readonly thread: number | null;
  /** The names of the nodes that it served, upstream first. */
  readonly nodes: readonly string[];
  /** On the calling thread's `performance.now()`. */
  readonly startMs: number;
  readonly durationMs: number;
}

/** Every iterator publishes a `Span` here for each task and chunk, while anything is subscribed. */
export const spans = channel('millrace:span');
