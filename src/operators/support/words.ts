import type { CursorContext } from '../../graph/operator.ts';
import { Philox, type SeedPair } from '../../random/philox.ts';
import { deriveKey } from '../../random/seeds.ts';

/** With a seed, every epoch draws the same words, as in tf.data. Without, each has its own. */
export function wordsFor(context: CursorContext, seed: SeedPair | undefined): Philox {
  return new Philox(seed ?? [deriveKey(context.key, context.epoch), 0n]);
}

export interface ShuffleSeed {
  readonly seed: SeedPair | undefined;
  readonly reshuffle: boolean;
}

export function shuffleWords(context: CursorContext, { seed, reshuffle }: ShuffleSeed): Philox {
  const words = new Philox(seed ?? [context.key, 0n]);
  return reshuffle ? new Philox(words.pairAt(context.epoch)) : words;
}
