import type { Chunk } from './chunk.ts';

/**
 * Goes with a `skip` that replays elements which were read before a checkpoint, and collects the
 * few of them that are needed again. Operators pass it upstream, so that only those are computed.
 * A replay may ask for more than there is, as it does for the members of a short last batch.
 */
export class Picks {
  readonly found: unknown[] = [];
  readonly #wanted: readonly number[];
  #passed = 0;

  /** `wanted` holds ascending offsets from where the replay starts. */
  constructor(wanted: readonly number[] = []) {
    this.#wanted = wanted;
  }

  /** The offsets that are wanted among the next `count` elements. */
  within(count: number): number[] {
    const offsets: number[] = [];
    for (let i = this.found.length; this.#wanted[i] < this.#passed + count; i++) {
      offsets.push(this.#wanted[i] - this.#passed);
    }
    return offsets;
  }

  /** Accounts for `count` elements, given the wanted ones among them. Returns `count`. */
  pass(count: number, wanted: readonly unknown[]): number {
    for (const element of wanted) this.found.push(element);
    this.#passed += count;
    return count;
  }

  /** Accounts for a whole chunk, and returns the elements that were not wanted. */
  sift(chunk: Chunk): Chunk {
    const offsets = new Set(this.within(chunk.length));
    this.pass(
      chunk.length,
      chunk.filter((_, offset) => offsets.has(offset)),
    );
    return chunk.filter((_, offset) => !offsets.has(offset));
  }
}
