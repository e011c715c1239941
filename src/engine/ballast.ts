import { free } from '../tensor/free.ts';

const PIECE_BYTES = 1024 * 1024;
/** Smaller buffers mostly die young, and need no full collection. */
const LARGE_BYTES = 256 * 1024;

/**
 * Spaces out the full collections that large results bring on. V8 starts one whenever ArrayBuffers
 * have grown by some 20 MB, which would be for every batch of images. So this holds buffers
 * that are never written, and take no memory, and frees as much as arrives. V8 then sees growth only
 * when they are replaced, and collects once for all the batches since.
 */
export class Ballast {
  readonly #pieceCount: number;
  #pieces: ArrayBuffer[] = [];
  #arrived = 0;
  #isNeeded = false;

  /** `bytes` is how much garbage may wait for a collection. */
  constructor(bytes: number) {
    this.#pieceCount = Math.floor(bytes / PIECE_BYTES);
  }

  offset(arrivals: readonly ArrayBufferLike[]): void {
    for (const { byteLength } of arrivals)
      if (byteLength >= LARGE_BYTES) this.#arrived += byteLength;
    const due = Math.floor(this.#arrived / PIECE_BYTES);
    // A short pass never brings that much.
    this.#isNeeded ||= due > this.#pieceCount;
    if (due === 0 || !this.#isNeeded) return;
    this.#arrived -= due * PIECE_BYTES;
    if (due <= this.#pieces.length) return free(this.#pieces.splice(0, due));
    while (this.#pieces.length < this.#pieceCount) {
      this.#pieces.push(Buffer.allocUnsafeSlow(PIECE_BYTES).buffer);
    }
  }

  close(): void {
    free(this.#pieces.splice(0));
  }
}
