/** 32-bit FNV-1a, as text/tokens.wat has it. `tokenize` makes ids of it, so it must never change. */
export function hashOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
  return hash;
}

/** Finds a key by its UTF-8, with no string made for the search. example/plain.wat searches it too. */
export class ByteTable {
  readonly utf8: Buffer;
  readonly offsets: Int32Array;
  /** Open addressing over pairs: a key's hash, and its position plus one. Zero is a free slot. */
  readonly slots: Int32Array;

  /** Of equal keys, the first is found. */
  constructor(keys: readonly string[]) {
    this.utf8 = Buffer.alloc(keys.reduce((size, key) => size + Buffer.byteLength(key), 0));
    this.offsets = new Int32Array(keys.length + 1);
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(4 * keys.length + 16)));
    for (const [position, key] of keys.entries()) {
      const start = this.offsets[position];
      const end = (this.offsets[position + 1] = start + this.utf8.write(key, start));
      const hash = hashOf(this.utf8, start, end);
      const slot = this.#slotOf(this.utf8, start, end, hash);
      this.slots[slot] = hash;
      this.slots[slot + 1] ||= position + 1;
    }
  }

  /** The position of the key that these bytes spell, or -1. */
  find(bytes: Uint8Array, start: number, end: number, hash: number): number {
    return this.slots[this.#slotOf(bytes, start, end, hash) + 1] - 1;
  }

  /** Whether these bytes spell the key at `position`. */
  isAt(position: number, bytes: Uint8Array, start: number, end: number): boolean {
    const utf8 = this.utf8;
    let own = this.offsets[position];
    if (this.offsets[position + 1] - own !== end - start) return false;
    for (let at = start; at < end; at++) if (bytes[at] !== utf8[own++]) return false;
    return true;
  }

  #slotOf(bytes: Uint8Array, start: number, end: number, hash: number): number {
    const slots = this.slots;
    const mask = slots.length - 2;
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 2) & mask) {
      const position = slots[slot + 1] - 1;
      if (position < 0) return slot;
      if (slots[slot] === hash && this.isAt(position, bytes, start, end)) return slot;
    }
  }
}
