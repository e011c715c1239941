import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { CycleCursor, type CycleState } from './support/cycle.ts';

const ONE_AT_A_TIME = { cycleLength: 1, blockLength: Infinity };

const operator = defineOperator<{ call: Call }, CycleState>({
  op: 'flatMap',
  traits: { isSeparable: true },
  call: ({ call }) => call,
  open: (context, _, state) => new CycleCursor(context, ONE_AT_A_TIME, state),
});

/** The datasets or arrays that the function returns, one after another. */
export function flatMap(input: Node, fn: unknown, options: CallOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { fn },
    options,
    known: CALL_OPTIONS,
    params: () => ({ call: checkCall(fn, 'inner', options) }),
  });
}
