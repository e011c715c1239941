import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { passThrough } from '../graph/pass-through.ts';
import { checkSpec, type ElementSpec } from '../tensor/spec.ts';
import { sameCardinality } from './support/cardinality.ts';

interface ImportedOptions extends NodeOptions {
  /** What the graph declares of its elements. */
  readonly spec?: ElementSpec;
}

const operator = defineOperator<{ spec: ElementSpec }>({
  op: 'imported',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    isBlind: true,
    allowsDisorder: true,
    hasRandomAccess: true,
    isSeparable: true,
  },
  spec: ({ spec }, input) => spec ?? input,
  cardinality: sameCardinality,
  selection: () => ({ first: 0, step: 1 }),
  open: (context) => passThrough(context),
});

export const isImported = (node: Node): boolean => node.op === operator.op;

/** Ends a pipeline from tf.data, whose rules for dividing files hold up to here. */
export function imported(input: Node, options: ImportedOptions): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    known: ['spec'],
    params: () => ({ spec: checkSpec(options.spec) }),
  });
}
