import { randomInt } from 'node:crypto';

/** Drawn, so that no file can be written whose names all collide. No output depends on it. */
const SEED = randomInt(2 ** 30);

function hashOf(name: string): number {
  let hash = SEED;
  for (let i = 0; i < name.length; i++) {
    hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

/**
 * Finds a name's place in a list. A `Map` is twice as slow once it outgrows the processor's cache:
 * it reads other keys as it searches, and all of them as it grows. This table has its final size
 * from the start, and reads a name only where the hash matches.
 */
export class NameTable {
  readonly #names: readonly string[];
  /** Under `#mask`, a name's number plus one, and above it the rest of its hash. */
  readonly #slots: Int32Array;
  readonly #mask: number;

  constructor(names: readonly string[], onDuplicate: (name: string) => never) {
    this.#names = names;
    // A power of two, and over twice the names. Filling it spares a second fault on each page.
    this.#slots = new Int32Array(2 << (32 - Math.clz32(names.length))).fill(0);
    this.#mask = this.#slots.length - 1;
    const hashes = new Int32Array(names.length);
    for (let i = 0; i < names.length; i++) hashes[i] = hashOf(names[i]);
    for (let i = 0; i < names.length; i++) {
      const slot = this.#slotOf(names[i], hashes[i]);
      if (this.#slots[slot] !== 0) onDuplicate(names[i]);
      this.#slots[slot] = (hashes[i] & ~this.#mask) | (i + 1);
    }
  }

  /** -1 if the name is not there. */
  numberOf(name: string): number {
    return this.#numberAt(this.#slotOf(name, hashOf(name)));
  }

  /** Fills `numbers` for `names`. Each step has its own loop, so that waits for memory overlap. */
  numberAll(names: readonly string[], numbers: Int32Array): void {
    const { length } = numbers;
    for (let i = 0; i < length; i++) numbers[i] = hashOf(names[i]);
    for (let i = 0; i < length; i++) numbers[i] = this.#numberAt(this.#likelySlot(numbers[i]));
    for (let i = 0; i < length; i++) {
      if (this.#names[numbers[i]] !== names[i]) numbers[i] = this.numberOf(names[i]);
    }
  }

  #numberAt(slot: number): number {
    return (this.#slots[slot] & this.#mask) - 1;
  }

  /** The slot that holds the name, or the empty one where it belongs. */
  #slotOf(name: string, hash: number): number {
    let slot = this.#likelySlot(hash);
    while (this.#slots[slot] !== 0 && this.#names[this.#numberAt(slot)] !== name) {
      slot = this.#likelySlot(hash, slot + 1);
    }
    return slot;
  }

  /** The next slot that is empty or that matches the hash. */
  #likelySlot(hash: number, from = hash): number {
    const mask = this.#mask;
    for (let slot = from & mask; ; slot = (slot + 1) & mask) {
      const entry = this.#slots[slot];
      if (entry === 0 || ((entry ^ hash) & ~mask) === 0) return slot;
    }
  }
}
