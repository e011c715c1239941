import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { checkSpec, type ElementSpec } from '../tensor/spec.ts';
import { sameCardinality } from './support/cardinality.ts';

export interface MapOptions extends CallOptions {
  /** Declares the results' spec. A later `batch` takes its dtypes from it. */
  readonly spec?: ElementSpec;
}

const operator = defineOperator<{ call: Call; spec: ElementSpec }>({
  op: 'map',
  traits: {
    goesByPosition: true,
    allowsDisorder: true,
    isOneToOne: true,
    hasRandomAccess: true,
    isSeparable: true,
  },
  spec: ({ spec }) => spec,
  cardinality: sameCardinality,
  call: ({ call }) => call,
});

/** Replaces each element with the function's result. The engine does all of the work. */
export function map(input: Node, fn: unknown, options: MapOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { fn },
    options,
    known: [...CALL_OPTIONS, 'spec'],
    params: () => ({ call: checkCall(fn, 'result', options), spec: checkSpec(options.spec) }),
  });
}
