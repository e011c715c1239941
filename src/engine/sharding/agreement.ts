import { invalidArgument } from '../../errors.ts';
import { fold } from '../../graph/derive.ts';
import { callOf, nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';

/**
 * Hosts that divide `root` by position must all find the same elements there. A call that times out
 * on one host alone would move that host's later ones, unless it is dropped after the division.
 */
export function checkAgreement(root: Node, droppingLater: readonly Node[] = []): void {
  fold<{ timed?: Node; moves?: boolean }>(root, (node, inputs) => {
    const { operator } = node;
    const own = callOf(node)?.timeoutMs === undefined ? undefined : node;
    const timed = own ?? inputs.find((input) => input.timed)?.timed;
    const isInPlace = operator.traits?.goesByPosition === true || droppingLater.includes(node);
    const moves = inputs.some((input) => input.moves) || (timed !== undefined && !isInPlace);
    if (!moves || operator.tolerance === undefined) return { timed, moves };
    throw invalidArgument(
      `Cannot shard the pipeline: ${timed!.name} may time out on one host and not on another, ` +
        `and once ${node.name} drops that failure they would count differently. ` +
        "Divide the elements before it, with the 'file' policy or shardHint().",
    );
  });
}

/** Every policy counts positions somewhere, so hosts must all see the same order. */
export function checkOrderIsFixed(root: Node): void {
  const open = nodesOf(root).find(({ operator, params }) => operator.hasOpenOrder?.(params));
  if (open === undefined) return;
  throw invalidArgument(
    `Cannot shard the pipeline: ${open.name} gives each host its elements in another order. ` +
      'Divide them with its own options, sharding and consumer.',
  );
}
