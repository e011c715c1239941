import { randomUUID } from 'node:crypto';
import type { Log } from './committer.ts';
import type { Disk } from './disk.ts';
import { pieceName, type Piece, type StoredLog } from './manifest.ts';

/** The most that a manifest holds of a log, and the most that waits for a commit. */
const LONGEST_TAIL_BYTES = 16 * 1024;
const BUFFERED_BYTES = 4 * 1024 * 1024;

/**
 * An object cannot be appended to, so a log in a bucket is a row of pieces that never change. Their
 * names are random, so a writer that has lost the folder overwrites nothing.
 */
export class BucketLog implements Log {
  bytes: number;
  readonly #disk: Disk;
  readonly #pieces: Piece[];
  #tail: string;
  #tailBytes: number;
  #writing: Promise<unknown> = Promise.resolve();

  constructor(disk: Disk, { pieces, tail }: StoredLog = { pieces: [], tail: '' }) {
    this.#disk = disk;
    this.#pieces = [...pieces];
    this.#tail = tail;
    this.#tailBytes = Buffer.byteLength(tail);
    this.bytes = pieces.reduce((sum, { bytes }) => sum + bytes, this.#tailBytes);
  }

  add(entry: object): void {
    const line = `${JSON.stringify(entry)}\n`;
    const bytes = Buffer.byteLength(line);
    this.#tail += line;
    this.#tailBytes += bytes;
    this.bytes += bytes;
    if (this.#tailBytes > BUFFERED_BYTES) this.#spill();
  }

  /** Makes the first `length` bytes durable, once the manifest holds what this gives. */
  async store(length: number): Promise<StoredLog> {
    if (this.#tailBytes > LONGEST_TAIL_BYTES) this.#spill();
    const pieces: Piece[] = [];
    let left = length;
    for (const { name, bytes } of this.#pieces) {
      if (left > 0) pieces.push({ name, bytes: Math.min(left, bytes) });
      left -= bytes;
    }
    const tail = Buffer.from(this.#tail).toString('utf8', 0, Math.max(0, left));
    await this.#writing;
    return { pieces, tail };
  }

  async close(): Promise<void> {
    await this.#writing.catch(() => undefined);
  }

  #spill(): void {
    const [name, bytes] = [pieceName(randomUUID()), Buffer.from(this.#tail)];
    this.#pieces.push({ name, bytes: bytes.length });
    [this.#tail, this.#tailBytes] = ['', 0];
    this.#writing = this.#writing.then(() => this.#disk.publish(name, (append) => append(bytes)));
    // A failure stays in the chain, where `store` finds it.
    this.#writing.catch(() => undefined);
  }
}
