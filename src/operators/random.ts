import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import type { SeedPair } from '../random/philox.ts';
import { toSeedPair, type Seed } from '../random/seeds.ts';
import { scalarSpec } from '../tensor/spec.ts';
import { indexedCursor } from './support/indexed.ts';
import { wordsFor } from './support/words.ts';

export interface SeedOptions extends NodeOptions {
  /** Gives the draws that tf.data makes with the same seed. */
  readonly seed?: Seed;
}

const operator = defineOperator<{ seed: SeedPair | undefined }>({
  op: 'random',
  traits: { draws: true },
  spec: () => scalarSpec('float64'),
  cardinality: () => Infinity,
  open(context, { seed }) {
    const words = wordsFor(context, seed);
    return indexedCursor(context, Infinity, (position) => words.wordAt(position));
  },
});

/** Endless random 32-bit words. */
export function random(options: SeedOptions): Node {
  return createNode(operator, {
    options,
    known: ['seed'],
    params: () => ({ seed: toSeedPair(options.seed) }),
  });
}
