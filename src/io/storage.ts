/** What a file was when it was first opened. */
export interface Stamp {
  readonly size: number;
  /** Stands for the contents: a copy has the same identity, and a changed file another. */
  readonly identity: string;
  /** Quick to find, and different after any write. */
  readonly version: string;
}

/** An open file, wherever it is kept. */
export interface StoredFile extends Stamp {
  /** Exactly these bytes, which lie within `size`, in memory that is never reused. */
  read(offset: number, length: number): Promise<Buffer>;
  /** Safe at any moment, and more than once. Later reads reject. */
  close(): void;
}

/** The only way that a format reaches its bytes. */
export interface Storage {
  /** Given a stamp, it opens that file without what was appended since, and rejects any other. */
  open(path: string, stamp?: Stamp): Promise<StoredFile>;
}

/** What a decompressor is fed at once. */
export const BLOCK_BYTES = 60 * 1024;

/** The file from `start` on. The next block is read while the caller works on this one. */
export async function* readBlocks(file: StoredFile, start: number): AsyncGenerator<Buffer, void> {
  const request = (offset: number): Promise<Buffer> | undefined => {
    if (offset >= file.size) return undefined;
    const block = file.read(offset, Math.min(BLOCK_BYTES, file.size - offset));
    // The caller may stop before it comes to this block.
    block.catch(() => undefined);
    return block;
  };
  let next = request(start);
  for (let offset = start + BLOCK_BYTES; next !== undefined; offset += BLOCK_BYTES) {
    const block = await next;
    next = request(offset);
    yield block;
  }
}
