import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { passThrough } from './support/pass-through.ts';

const operator = defineOperator<null>({
  op: 'shardHint',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true },
  open: passThrough,
});

/** Marks where the 'hint' policy divides the elements among hosts. */
export function shardHint(input: Node, options: NodeOptions): Node {
  return createNode(operator, { inputs: [input], options, params: () => null });
}
