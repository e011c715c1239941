/** A value this large gets a buffer to itself, so that keeping it keeps nothing else. */
export const OWN_BUFFER_BYTES = 16 * 1024;

/** From about this size, the speed of a copy matters more than the cost of the call. */
export const LARGE_COPY_BYTES = 4096;

/** `set` moves shared memory a word at a time, where `fill` with a whole source is one memcpy. */
export function copyBytes(source: ArrayBufferView, target: ArrayBufferLike, offset: number): void {
  const { buffer, byteOffset, byteLength } = source;
  if (byteLength === 0) return;
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  if (byteLength < LARGE_COPY_BYTES) new Uint8Array(target, offset, byteLength).set(bytes);
  else Buffer.from(target, offset, byteLength).fill(bytes);
}

/** Up to this size, a loop copies faster than a call that needs a view. */
const SHORT_BYTES = 160;

const CACHE_LINE_BYTES = 64;
/** In a longer stretch, the processor looks ahead by itself. */
const FETCHED_BYTES = 1024;

/** An array's bytes, ready for many small copies. Asking the array for its buffer costs as much as one. */
export class Memory {
  /** What `fetch` read last. Without a use, its reads would be optimized away. */
  seen = 0;
  readonly #buffer: ArrayBufferLike;
  readonly #offset: number;
  readonly #length: number;
  #view: DataView | undefined;
  #bytes: Uint8Array | undefined;

  constructor({ buffer, byteOffset, byteLength }: ArrayBufferView) {
    this.#buffer = buffer;
    this.#offset = byteOffset;
    this.#length = byteLength;
  }

  /** Puts the bytes of `source` from `start` up to `end` at `to`. */
  copy(to: number, source: Memory, start: number, end: number): void {
    if (end - start > SHORT_BYTES) {
      this.#bytes ??= new Uint8Array(this.#buffer, this.#offset, this.#length);
      this.#bytes.set(new Uint8Array(source.#buffer, source.#offset + start, end - start), to);
      return;
    }
    const from = source.#dataView();
    const into = this.#dataView();
    for (; start + 4 <= end; start += 4, to += 4)
      into.setInt32(to, from.getInt32(start, true), true);
    while (start < end) into.setUint8(to++, from.getUint8(start++));
  }

  /** Brings the first of these bytes into the cache. Unlike copies, many of these wait at once. */
  fetch(start: number, end: number): void {
    const view = this.#dataView();
    const stop = Math.min(end, start + FETCHED_BYTES);
    let seen = 0;
    for (let at = start; at < stop; at += CACHE_LINE_BYTES) seen |= view.getUint8(at);
    this.seen = seen;
  }

  #dataView(): DataView {
    return (this.#view ??= new DataView(this.#buffer, this.#offset, this.#length));
  }
}
