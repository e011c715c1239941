import { whenReady, type Awaitable } from '../awaitable.ts';
import { END } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { countOrAll, type NodeOptions } from '../graph/params.ts';
import { whenFinite } from './support/cardinality.ts';

const operator = defineOperator<{ count: number }>({
  op: 'skip',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true, hasRandomAccess: true },
  cardinality: ({ count }, input) =>
    count === Infinity ? 0 : whenFinite(input, (length) => Math.max(0, length - count)),
  selection: ({ count }) => ({ first: count, step: 1 }),
  isNoOp: ({ count }) => count === 0,
  open(context, { count }) {
    if (count === Infinity) return { pull: () => END };
    const input = context.openInput(0, { serves: (position) => position - count });
    const afterSkipping = <T>(read: () => Awaitable<T>): Awaitable<T> =>
      input.position < count ? whenReady(input.skip(count - input.position), read) : read();
    return {
      pull: (limit) => afterSkipping(() => input.pullPacked(limit)),
      skip: (wanted, picks) => afterSkipping(() => input.skip(wanted, picks)),
      hasReady: () => input.position >= count && input.hasReady(),
    };
  },
});

/** Yields all but the first `count` elements, without computing those where it can. */
export function skip(input: Node, count: number, options: NodeOptions): Node {
  return createNode(operator, {
    inputs: [input],
    args: { count },
    options,
    params: () => ({ count: countOrAll(count) }),
  });
}
