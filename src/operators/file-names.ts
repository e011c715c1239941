import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { sameCardinality } from './support/cardinality.ts';
import { passThrough } from './support/pass-through.ts';

const operator = defineOperator<null>({
  op: 'fileNames',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true },
  cardinality: sameCardinality,
  open: passThrough,
});

/** Says that the elements name files, so that sharding may divide them. It changes nothing. */
export function fileNames(input: Node, options: NodeOptions): Node {
  return createNode(operator, { inputs: [input], options, params: () => null });
}
