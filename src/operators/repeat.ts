import { END } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Input, type Node } from '../graph/operator.ts';
import { countOrAll, type NodeOptions } from '../graph/params.ts';
import { inSequence, openNextInput } from './support/in-sequence.ts';

const ENDLESS_ROUNDS = 2n ** 32n;

/** The state is the round. */
const operator = defineOperator<{ count: number }, number>({
  op: 'repeat',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true, isSeparable: true },
  cardinality({ count }, input) {
    if (count === 0 || input === 0) return 0;
    if (count === Infinity) return Infinity;
    return input === 'unknown' ? input : input * count;
  },
  open(context, { count }, round = 0) {
    if (count === 0) return { pull: () => END };
    const firstEpoch = context.epoch * (count === Infinity ? ENDLESS_ROUNDS : BigInt(count));
    const openRound = (): Input =>
      openNextInput(context, 0, { repetition: { round, epoch: firstEpoch + BigInt(round) } });

    function openNextRound(ended: Input): Input | undefined {
      if (round + 1 === count || (count === Infinity && ended.position === 0)) return undefined;
      round++;
      return openRound();
    }

    return {
      ...inSequence(openRound(), openNextRound),
      state: () => round,
    };
  },
});

/** Reads the input `count` times, or for ever. An endless repeat ends if a round is empty. */
export function repeat(input: Node, count: number | undefined, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { count },
    options,
    params: () => ({ count: countOrAll(count ?? -1) }),
  });
}
