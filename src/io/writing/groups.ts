import { weigh } from '../../tensor/weigh.ts';

/** Consecutive elements of one shard, which are encoded together. */
export interface Group {
  /** The position in the dataset of the first. */
  readonly first: number;
  readonly elements: readonly unknown[];
}

/**
 * Cuts shards into groups. The cuts show in the bytes, so they go by nothing but the elements: how
 * those arrive must make no difference.
 */
export class Grouper {
  readonly #groupBytes: number;
  #first: number;
  #elements: unknown[] = [];
  #bytes = 0;

  constructor(groupBytes: number, first: number) {
    this.#groupBytes = groupBytes;
    this.#first = first;
  }

  /** Gives the groups that are now known to be full. It keeps the last element at least. */
  add(elements: readonly unknown[]): Group[] {
    const full: Group[] = [];
    for (const element of elements) {
      const bytes = weigh(element);
      if (this.#bytes > 0 && this.#bytes + bytes > this.#groupBytes) full.push(this.cut());
      this.#elements.push(element);
      this.#bytes += bytes;
    }
    return full;
  }

  /** Ends the group in progress. */
  cut(): Group {
    const group = { first: this.#first, elements: this.#elements };
    this.#first += this.#elements.length;
    this.#elements = [];
    this.#bytes = 0;
    return group;
  }
}
