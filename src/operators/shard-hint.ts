import { invalidArgument } from '../errors.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { shardOperator } from './shard.ts';

const UNANSWERED =
  "A hint needs the option shard: { count, index, policy: 'hint' }, and cannot be in an inner dataset.";

/** The hint policy puts a `shard` in its place, so it is opened only under any other. */
const operator = defineOperator<null>({
  op: 'shardHint',
  traits: shardOperator.traits,
  open(context) {
    throw context.fail(invalidArgument(UNANSWERED)).error;
  },
});

export const isShardHint = (node: Node): boolean => node.op === operator.op;

/** Marks where the 'hint' policy divides the elements among hosts. */
export function shardHint(input: Node, options: NodeOptions): Node {
  return createNode(operator, { inputs: [input], options, params: () => null });
}
