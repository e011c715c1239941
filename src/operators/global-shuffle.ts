import { whenReady, type Awaitable } from '../awaitable.ts';
import { MillraceError } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node, type Order } from '../graph/operator.ts';
import { flag } from '../graph/params.ts';
import { inStep } from '../graph/pass-through.ts';
import { LONGEST_PERMUTATION, permutation } from '../random/permutation.ts';
import { toSeedPair } from '../random/seeds.ts';
import type { ShuffleOptions } from './shuffle.ts';
import { sameCardinality } from './support/cardinality.ts';
import { checkRandomAccess } from './support/random-access.ts';
import { shuffleWords, type ShuffleSeed } from './support/words.ts';

const operator = defineOperator<ShuffleSeed>({
  op: 'globalShuffle',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    isBlind: true,
    draws: true,
    hasRandomAccess: true,
    isSeparable: true,
  },
  cardinality: sameCardinality,
  open(context, seed) {
    const outer = context.order;
    /** Known only once the input has told its length, which it does before it reads. */
    let shuffled: Order | undefined;
    const order: Order = {
      get length() {
        return (outer ?? shuffled!).length;
      },
      at: (position) => shuffled!.at(outer?.at(position) ?? position),
    };
    const input = context.openInput(0, inStep(context, order));
    const whenSized = <T>(read: () => Awaitable<T>): Awaitable<T> =>
      shuffled !== undefined
        ? read()
        : whenReady(input.length(), (length) => {
            shuffled = { length, at: permutation(length, shuffleWords(context, seed)) };
            return read();
          });
    return {
      pull: (limit) => whenSized(() => input.pullPacked(limit)),
      skip: (count, picks) => whenSized(() => input.skip(count, picks)),
      hasReady: () => shuffled !== undefined && input.hasReady(),
    };
  },
});

/** Gives all of the elements in a random order, by having its input read in that order. */
export function globalShuffle(input: Node, options: ShuffleOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['seed', 'reshuffle'],
    params() {
      checkLength(input);
      checkRandomAccess(input);
      return {
        seed: toSeedPair(options.seed),
        reshuffle: flag('reshuffle', options.reshuffle, true),
      };
    },
  });
}

function checkLength({ name, cardinality }: Node): void {
  if (cardinality === Infinity) {
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `${name} has no end. Put globalShuffle() before repeat(), or use shuffle(bufferSize).`,
    );
  }
  if (cardinality === 'unknown' || cardinality <= LONGEST_PERMUTATION) return;
  throw new MillraceError(
    'ERR_LIMIT',
    `${name} has ${cardinality} elements, and the limit is 2^52.`,
  );
}
