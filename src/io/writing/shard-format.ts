import type { Awaitable } from '../../awaitable.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import type { Compression } from '../compression.ts';

/** A group of elements as it will lie in the shard. A format may add plain data for its assembler. */
export interface Piece {
  readonly bytes: Uint8Array;
}

export interface Encoding {
  /** The position in the dataset of the group's first element. */
  readonly first: number;
  readonly spec: ElementSpec;
  /** Undefined for the format's default. */
  readonly compression: Compression | undefined;
}

/** Frames the pieces of one shard, on the calling thread. */
export interface Assembler<Made extends Piece> {
  readonly head: Uint8Array;
  /** Hears of each piece in order, and throws if it cannot share a file with the earlier ones. */
  add(piece: Made): void;
  tail(): Uint8Array;
}

/** How a kind of shard is written. The same groups of elements always give the same bytes. */
export interface ShardFormat<Made extends Piece = Piece> {
  /** With its dot. */
  readonly extension: string;
  /** Roughly the most bytes of elements to encode at once. */
  readonly groupBytes: number;
  /** Those that it offers inside the file. Otherwise the writer compresses each piece, head and tail. */
  readonly compressions?: readonly Compression[];
  /** Runs in the pool. A value that the format cannot hold is an error that names its element and field. */
  encode(elements: readonly unknown[], encoding: Encoding): Awaitable<Made>;
  /** Without it, a shard is its pieces and nothing else. */
  assemble?(): Awaitable<Assembler<Made>>;
}
