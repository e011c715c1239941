import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { integerOrInfinity, type NodeOptions } from '../graph/params.ts';
import { sameCardinality } from './support/cardinality.ts';

const operator = defineOperator<{ size: number | 'auto' }>({
  op: 'prefetch',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    isBlind: true,
    allowsDisorder: true,
    isOneToOne: true,
    hasRandomAccess: true,
    isSeparable: true,
  },
  cardinality: sameCardinality,
  isNoOp: ({ size }) => size === 0,
  readAhead: ({ size }) => size,
});

/** Reads up to `size` elements ahead of the consumer. The engine does all of the work. */
export function prefetch(input: Node, size: number | 'auto', options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { size },
    options,
    params: () => ({ size: size === 'auto' ? size : integerOrInfinity('size', size, 0) }),
  });
}
