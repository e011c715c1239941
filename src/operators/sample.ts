import { invalidArgument, show } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { SeedPair } from '../random/philox.ts';
import { toSeedPair } from '../random/seeds.ts';
import type { SeedOptions } from './random.ts';
import { gather } from './support/gather.ts';
import { wordsFor } from './support/words.ts';

/** The 23 bits of a float32's mantissa. */
const MANTISSA = 2 ** 23;

const operator = defineOperator<{ rate: number; seed: SeedPair | undefined }>({
  op: 'sample',
  traits: { filters: true, keepsElements: true, draws: true, isSeparable: true },
  open(context, { rate, seed }) {
    const words = wordsFor(context, seed);
    const threshold = Math.fround(rate) * MANTISSA;
    return gather(context.openInput(), {
      add(element, out, position) {
        if (words.wordAt(position) % MANTISSA < threshold) out.push(element);
      },
    });
  },
});

/** Keeps each element with probability `rate`. */
export function sample(input: Node, rate: number, options: SeedOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { rate },
    options,
    known: ['seed'],
    params() {
      if (typeof rate === 'number' && rate >= 0 && rate <= 1) {
        return { rate, seed: toSeedPair(options.seed) };
      }
      throw invalidArgument(`rate must be a number from 0 to 1, but got ${show(rate)}.`);
    },
  });
}
