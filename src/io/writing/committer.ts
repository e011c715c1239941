import type { Finished, Unfinished } from './manifest.ts';
import type { Survey } from './survey.ts';

/** JSON lines that only grow, and of which the manifest says how much is committed. */
export interface Log {
  /** The length of all that was added. */
  readonly bytes: number;
  add(entry: object): void;
}

/**
 * How one kind of folder commits. On every kind, replacing the manifest commits a shard together with
 * the checkpoint that follows it, and only then does the shard get its name.
 */
export interface Committer {
  readonly shardLog: Log;
  readonly rejectLog: Log;
  /** Completes the last commit of a writer that was killed. It comes before any other call. */
  recover(found: Survey): Promise<void>;
  /** Adds to the shard in progress, or begins one. */
  append(shard: string, bytes: Uint8Array): Promise<void>;
  commit(shard: string, manifest: Unfinished): Promise<void>;
  finish(manifest: Finished): Promise<void>;
  /** Gives up whatever is not committed. Never rejects. */
  close(): Promise<void>;
}
