import fc from 'fast-check';
import { Philox } from '../../src/random/philox.ts';
import { toSeedPair } from '../../src/random/seeds.ts';

/** The choices of one trial. Its seed repeats them, although not the timing of threads. */
export class Chance {
  readonly #words: Philox;
  #drawn = 0;

  constructor(seed: number) {
    this.#words = new Philox(toSeedPair(seed)!);
  }

  below(limit: number): number {
    return this.#words.wordAt(this.#drawn++) % limit;
  }

  oneOf<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  sample<T>(arbitrary: fc.Arbitrary<T>): T {
    return fc.sample(arbitrary, { seed: this.below(2 ** 31), numRuns: 1 })[0];
  }
}
