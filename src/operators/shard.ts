import { whenReady } from '../awaitable.ts';
import { invalidArgument } from '../errors.ts';
import { CHUNK_LIMIT, type Chunk } from '../graph/chunk.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node, type Share } from '../graph/operator.ts';
import { integer, type NodeOptions } from '../graph/params.ts';
import { Picks } from '../graph/picks.ts';
import { whenFinite } from './support/cardinality.ts';
import { gather } from './support/gather.ts';

const shareOf = (length: number, { count, index }: Share): number =>
  Math.max(0, Math.ceil((length - index) / count));

export const shardOperator = defineOperator<Share>({
  op: 'shard',
  traits: { keepsElements: true, goesByPosition: true, isBlind: true, hasRandomAccess: true },
  cardinality: (params, input) => whenFinite(input, (length) => shareOf(length, params)),
  selection: ({ count, index }) => ({ first: index, step: count }),
  isNoOp: ({ count }) => count === 1,
  open(context, params) {
    const { count, index } = params;
    const input = context.openInput(0, {
      serves: (position) => (position % count === index ? (position - index) / count : -1),
    });
    /** How far into the input the output at `offset` from here lies. */
    const distanceTo = (offset: number): number =>
      (context.position + offset) * count + index - input.position;
    const deal = (element: unknown, out: Chunk, position: number): void => {
      if (position % count === index) out.push(element);
      else context.discard([element]);
    };
    const { pull } = gather(input, {
      want: (limit) => Math.min(distanceTo(limit - 1) + 1, CHUNK_LIMIT),
      add: deal,
      addFailure: deal,
    });
    return {
      pull,
      skip(wanted, picks) {
        const own = picks && new Picks(picks.within(wanted).map(distanceTo));
        return whenReady(input.skip(distanceTo(wanted - 1) + 1, own), () => {
          const passed = shareOf(input.position, params) - context.position;
          return picks?.pass(passed, own?.found ?? []) ?? passed;
        });
      },
    };
  },
});

/** Every `count`th element, from position `index` on. */
export function shard(input: Node, count: number, index: number, options: NodeOptions): Node {
  return createNode(shardOperator, {
    inputs: [input],
    args: { count, index },
    options,
    params: () => checkShare(count, index),
  });
}

export function checkShare(count: unknown, index: unknown): Share {
  const share = { count: integer('count', count, 1), index: integer('index', index, 0) };
  if (share.index < share.count) return share;
  throw invalidArgument(
    `index must be below count, which is ${share.count}, but got ${share.index}.`,
  );
}
