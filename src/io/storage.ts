import type { Edition } from '../remote/download.ts';

export interface Version {
  /** Infinity for a sequential file whose server does not tell. */
  readonly size: number;
  /** Quick to find, and different after any write. */
  readonly version: string;
}

/** What a file was when it was first opened. */
export interface Stamp extends Version {
  /** Stands for the contents: a copy has the same identity, and a changed file another. */
  readonly identity: string;
  /** Only a remote file has one. */
  readonly edition?: Edition;
  /** Its server ignores ranges, so it can only be streamed. */
  readonly isSequential?: boolean;
}

/** Range `i` has the bytes from `starts[i]` up to `ends[i]`. */
export interface Ranges {
  readonly starts: number[];
  readonly ends: number[];
}

/** An open file, wherever it is kept. */
export interface StoredFile {
  readonly stamp: Stamp;
  /** Exactly these bytes, which lie within its size, in memory that is never reused. */
  read(offset: number, length: number): Promise<Buffer>;
  /** Many small ranges end to end, where that is quicker than a `read` for each. */
  readJoined?(ranges: Ranges): Promise<Buffer>;
  /** The file from `start` on, where that is quicker than one read after another. */
  stream?(start: number): AsyncGenerator<Buffer, void>;
  /** Safe at any moment, and more than once. Later reads reject. */
  close(): void;
}

/** The only way that a format reaches its bytes. */
export interface Storage {
  /**
   * Given a stamp, it opens that file. Any other is rejected, at the latest when it is read, except
   * that a local file may have been appended to. The signal ends the waits for a server.
   */
  open(path: string, stamp?: Stamp, signal?: AbortSignal): Promise<StoredFile>;
}

/** What opening a remote file fetches of it. */
export const OPENING_BYTES = 512 * 1024;

/** What a decompressor is fed at once. */
export const BLOCK_BYTES = 60 * 1024;

/** The ranges' bytes end to end, in memory that is the caller's own. */
export async function readJoined(file: StoredFile, ranges: Ranges): Promise<Buffer> {
  if (file.readJoined !== undefined) return file.readJoined(ranges);
  const reads = ranges.starts.map((start, i) => file.read(start, ranges.ends[i] - start));
  return Buffer.concat(await Promise.all(reads));
}

/** The file from `start` on. The next block is read while the caller works on this one. */
export async function* readBlocks(
  file: StoredFile,
  start: number,
  blockBytes = BLOCK_BYTES,
): AsyncGenerator<Buffer, void> {
  if (file.stream !== undefined) return yield* cutUp(file.stream(start), blockBytes);
  const { size } = file.stamp;
  const request = (offset: number): Promise<Buffer> | undefined => {
    if (offset >= size) return undefined;
    const block = file.read(offset, Math.min(blockBytes, size - offset));
    // The caller may stop before it comes to this block.
    block.catch(() => undefined);
    return block;
  };
  let next = request(start);
  for (let offset = start + blockBytes; next !== undefined; offset += blockBytes) {
    const block = await next;
    next = request(offset);
    yield block;
  }
}

/** Where blocks end decides how many records come before damage is found, so it is not left to a network. */
async function* cutUp(
  stream: AsyncIterable<Buffer>,
  blockBytes: number,
): AsyncGenerator<Buffer, void> {
  let held: Buffer = Buffer.alloc(0);
  for await (const bytes of stream) {
    held = held.length === 0 ? bytes : Buffer.concat([held, bytes]);
    for (; held.length >= blockBytes; held = held.subarray(blockBytes)) {
      yield held.subarray(0, blockBytes);
    }
  }
  if (held.length > 0) yield held;
}
