import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { passThrough } from '../graph/pass-through.ts';
import { sameCardinality } from './support/cardinality.ts';

const operator = defineOperator<null>({
  op: 'fileNames',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    isBlind: true,
    hasRandomAccess: true,
    isSeparable: true,
    takesFiles: true,
  },
  cardinality: sameCardinality,
  selection: () => ({ first: 0, step: 1 }),
  isNoOp: () => true,
  open: (context) => passThrough(context),
});

export const isFileNames = (node: Node): boolean => node.op === operator.op;

/** Says that the elements name files, so that sharding may divide them. It changes nothing. */
export function fileNames(input: Node, options: NodeOptions): Node {
  return createNode(operator, { inputs: [input], options, params: () => null });
}
