import { invalidArgument } from '../../errors.ts';
import type { Node } from '../../graph/operator.ts';
import { holdsOnlyTensors, rowSpec, type Slicing } from '../../tensor/rows.ts';
import { formatSpec, leavesOf, type ElementSpec } from '../../tensor/spec.ts';

/** Whether the elements are the plain lists that `window` or `{ collate: false }` made. */
export function yieldsLists(node: Node): boolean {
  while (node.operator.traits?.keepsElements) node = node.inputs[0];
  return node.operator.collation?.(node.params) === 'none';
}

/** An array of tensors is a batched tuple, unless it is known to be a list. */
export function slicingOf(isList: boolean): Slicing {
  return { isTuple: isList ? () => false : holdsOnlyTensors };
}

/** The spec of the slices. An array with a spec of its own is a tuple only if it holds tensors. */
export function checkRowSpec(spec: ElementSpec): ElementSpec {
  if (Array.isArray(spec) && leavesOf(spec).some(({ shape }) => shape.length === 0))
    return undefined;
  if (leavesOf(spec).every(({ shape }) => shape.length > 0)) return rowSpec(spec);
  throw invalidArgument(`Cannot slice scalars, and the elements are ${formatSpec(spec)}.`);
}

/** The first dimension of the elements, where it is known without running. */
export function fixedRows(spec: ElementSpec): number | undefined {
  return leavesOf(spec).find(({ shape }) => typeof shape[0] === 'number')?.shape[0] ?? undefined;
}
