import { drawingNodes } from '../../engine/scope.ts';
import { fold } from '../../graph/derive.ts';
import { nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { listerOf } from '../../io/file-list.ts';
import { from } from '../../operators/index.ts';
import type { Key } from '../../random/seeds.ts';
import { atPlace } from './places.ts';
import { copyOf, FIRST_ROUND, inRound } from './rounds.ts';

/** The files of each list in a pipeline, in the order of its nodes. */
export type Listings = readonly (readonly string[])[];

export const listsOf = (root: Node): Node[] => nodesOf(root).filter(listerOf);

export const isCache = ({ op }: Node): boolean => op === 'cache';

/**
 * A copy of the pipeline that finds the same files and makes the same draws on every machine.
 * `keys` are those of its drawing nodes.
 */
export function pin(root: Node, listings: Listings, keys: readonly Key[]): Node {
  const keyOf = new Map(drawingNodes(root).map((node, i) => [node, keys[i]]));
  const filesOf = new Map(listsOf(root).map((node, i) => [node, listings[i]]));

  function copy(node: Node, inputs: readonly Node[]): Node {
    // Another worker may get the split in the next round. What a cache fixes stays fixed all the same.
    if (isCache(node) && node.settings.directory === undefined) {
      return inRound(inputs[0], FIRST_ROUND, node.name);
    }
    const files = filesOf.get(node);
    return copyOf(files ? listing(node, files) : node, { inputs }, keyOf.get(node));
  }

  let place = 0;
  return fold<Node>(root, (node, inputs) => atPlace(copy(node, inputs), place++));
}

/** An array costs a split nothing to open, where a list goes through all of its names. */
function listing(node: Node, files: readonly string[]): Node {
  const { name, operator, params, spec } = node;
  if (operator.isFixed!(params)) return { ...from(files, { name }), spec };
  return copyOf(node, {
    operator: { ...operator, cardinality: () => files.length },
    params: { ...(params as object), list: async () => files },
  });
}
