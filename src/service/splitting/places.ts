import type { Node } from '../../graph/operator.ts';
import { shard } from '../../operators/index.ts';

/** Copies of a node keep it. */
const PLACE = Symbol('place');

/** Where in `nodesOf` the consumer has the node that this one works for, and counts its statistics. */
export const placeOf = (node: Node): number | undefined => (node as { [PLACE]?: number })[PLACE];

export const atPlace = (node: Node, place: number | undefined): Node =>
  Object.freeze({ ...node, [PLACE]: place });

/** Keeps every `count`th element in the name of another node. By default that is all of them. */
export const standIn = (node: Node, input: Node, count = 1, index = 0): Node =>
  atPlace(shard(input, count, index, { name: node.name }), placeOf(node));
