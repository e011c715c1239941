import { derive } from '../derive.ts';
import type { Node, Operator } from '../operator.ts';
import { passThrough } from '../pass-through.ts';

const open: Operator['open'] = (context) => passThrough(context);

/** Whether all that is left of a node is its level in checkpoints. */
export const isRemoved = (node: Node): boolean => node.operator.open === open;

/** Takes out a step that gives its input as it is, such as `shard(1, 0)`. */
export function removeNoOps(node: Node): Node | undefined {
  const { operator, params, inputs } = node;
  if (!operator.isNoOp?.(params)) return undefined;
  if (operator.open === undefined) return inputs[0];
  return derive(node, { operator: { ...operator, open } });
}
