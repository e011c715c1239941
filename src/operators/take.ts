import { whenReady } from '../awaitable.ts';
import { END } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { countOrAll, type NodeOptions } from '../graph/params.ts';
import { inStep } from '../graph/pass-through.ts';

const operator = defineOperator<{ count: number }>({
  op: 'take',
  traits: {
    keepsElements: true,
    goesByPosition: true,
    isBlind: true,
    allowsDisorder: true,
    hasRandomAccess: true,
  },
  cardinality: ({ count }, input) => (input === 'unknown' ? input : Math.min(input, count)),
  selection: () => ({ first: 0, step: 1 }),
  isNoOp: ({ count }) => count === Infinity,
  open(context, { count }) {
    const input = context.openInput(0, inStep(context));
    // Ask for no more than is owed: one element too many could block or throw.
    const owed = (): number => count - context.position;
    const closeAfter = (given: number): void => {
      if (given === owed()) input.close();
    };
    return {
      pull(limit) {
        if (owed() === 0) return END;
        return whenReady(input.pullPacked(Math.min(limit, owed())), (chunk) => {
          closeAfter(chunk.length);
          return chunk;
        });
      },
      skip(wanted, picks) {
        if (owed() === 0) return 0;
        return whenReady(input.skip(Math.min(wanted, owed()), picks), (passed) => {
          closeAfter(passed);
          return passed;
        });
      },
      hasReady: () => owed() === 0 || input.hasReady(),
    };
  },
});

/** Yields at most the first `count` elements. */
export function take(input: Node, count: number, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { count },
    options,
    params: () => ({ count: countOrAll(count) }),
  });
}
