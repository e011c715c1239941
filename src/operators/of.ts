import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { specOf } from '../tensor/spec.ts';
import { indexedCursor } from './support/indexed.ts';

const operator = defineOperator<{ value: unknown }>({
  op: 'of',
  traits: { hasRandomAccess: true },
  spec: ({ value }) => specOf(value),
  cardinality: () => 1,
  open: (context, { value }) => indexedCursor(context, 1, () => value),
});

/** One element. */
export function of(value: unknown, options: NodeOptions): Node {
  return createNode(operator, { data: { value }, options, params: () => ({ value }) });
}
