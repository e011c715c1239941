import { derive } from '../../graph/derive.ts';
import { createNode } from '../../graph/node.ts';
import { defineOperator, type Node } from '../../graph/operator.ts';
import { sameCardinality } from '../../operators/support/cardinality.ts';

/** Which pass over a pipeline: what functions see as `context.epoch`, and what the draws go by. */
export interface Round {
  readonly round: number;
  readonly epoch: bigint;
}

export const FIRST_ROUND: Round = { round: 0, epoch: 0n };

/** It does not allow disorder, so all that it reads runs in order. */
const operator = defineOperator<Round & { readonly stride: bigint }>({
  op: 'round',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true, isSeparable: true },
  cardinality: sameCardinality,
  open(context, { round, epoch, stride }) {
    const repetition = { round, epoch: context.epoch * stride + epoch };
    const input = context.openInput(0, { repetition });
    return {
      pull: (limit) => input.pullPacked(limit),
      skip: (count, picks) => input.skip(count, picks),
      hasReady: () => input.hasReady(),
    };
  },
});

/** Reads the input in this round. With a `stride`, each outer epoch moves the epoch on by that much. */
export function inRound(input: Node, round: Round, name: string, stride = 0n): Node {
  const params = () => ({ ...round, stride });
  return createNode(operator, { inputs: [input], options: { name }, params });
}

/** The engine runs it as if a user had built it, with its own key and its own place in checkpoints. */
export function copyOf(node: Node, changes: Parameters<typeof derive>[1], key = node.key): Node {
  return Object.freeze({ ...derive(node, changes), written: undefined, key });
}
