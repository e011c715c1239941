import { whenReady } from '../awaitable.ts';
import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { END, REJECTED } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';

const operator = defineOperator<{ call: Call }, boolean>({
  op: 'takeWhile',
  traits: { keepsElements: true },
  call: ({ call }) => call,
  open(context, _, isDone = false) {
    const input = context.openInput();
    return {
      pull(limit) {
        if (isDone) return END;
        return whenReady(input.pull(limit), (chunk) => {
          const stop = chunk.indexOf(REJECTED);
          if (stop === -1) return chunk;
          isDone = true;
          input.close();
          return chunk.slice(0, stop);
        });
      },
      state: () => isDone,
    };
  },
});

/** Ends before the first element that the predicate turns down. */
export function takeWhile(input: Node, predicate: unknown, options: CallOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { predicate },
    options,
    known: CALL_OPTIONS,
    params: () => ({ call: checkCall(predicate, 'verdict', options) }),
  });
}
