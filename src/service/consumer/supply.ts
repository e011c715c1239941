import type { Share } from '../../graph/operator.ts';

export interface Claimed {
  /** A bitmap. */
  readonly taken: Uint8Array;
  /** Claimed, and not taken yet. */
  readonly owed: readonly number[];
  /** Every split has had an owner, so this consumer needs nothing more from the others. */
  readonly areAllClaimed: boolean;
}

/** How many splits a consumer has taken in turn, or which it has claimed. */
export type Taken = number | Claimed;

/** Where a consumer's splits come from. That is all that the kinds of sharding differ in. */
export interface Supply {
  /** Gives those of up to `wanted` splits that it has at hand, and sees to the rest. */
  take(wanted: number): number[];
  readonly isExhausted: boolean;
  save(): Taken;
}

/** Split `i` goes to consumer `i` modulo their count. */
export class Turns implements Supply {
  readonly #share: Share;
  readonly #splits: number;
  #taken: number;

  constructor(share: Share, splits: number, taken = 0) {
    this.#share = share;
    this.#splits = splits;
    this.#taken = taken;
  }

  get isExhausted(): boolean {
    return this.#next >= this.#splits;
  }

  get #next(): number {
    return this.#taken * this.#share.count + this.#share.index;
  }

  take(wanted: number): number[] {
    const splits: number[] = [];
    for (; splits.length < wanted && !this.isExhausted; this.#taken++) splits.push(this.#next);
    return splits;
  }

  save(): number {
    return this.#taken;
  }
}
