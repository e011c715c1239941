import { CALL_OPTIONS, checkCall, type Call, type CallOptions } from '../graph/call.ts';
import { isRejected } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { gather } from './support/gather.ts';

const operator = defineOperator<{ call: Call }>({
  op: 'filter',
  traits: {
    filters: true,
    keepsElements: true,
    isBlind: true,
    allowsDisorder: true,
    isSeparable: true,
  },
  call: ({ call }) => call,
  open(context) {
    const input = context.openInput();
    const gathering = gather(input, {
      add(element, out) {
        if (!isRejected(element)) out.push(element);
      },
      addAll(chunk) {
        let kept = 0;
        for (let i = 0; i < chunk.length; i++) if (!isRejected(chunk[i])) chunk[kept++] = chunk[i];
        chunk.length = kept;
        return chunk;
      },
      addFailure(failure, out) {
        // The failure held one place. So does its element, or else a gap that nobody sees.
        const { recovered } = failure;
        if (isRejected(recovered?.element)) failure.isDismissed = true;
        out.push(recovered === undefined || failure.isDismissed ? failure : recovered.element);
      },
    });
    return { ...gathering, gaveSound: () => input.isSound };
  },
});

/** Keeps the elements that the predicate accepts. */
export function filter(input: Node, predicate: unknown, options: CallOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { predicate },
    options,
    known: CALL_OPTIONS,
    params: () => ({ call: checkCall(predicate, 'verdict', options) }),
  });
}
