import { derive } from '../derive.ts';
import { callOf } from '../node.ts';
import type { Node, Selection } from '../operator.ts';

const EVERY: Selection = { first: 0, step: 1 };

const isOneToOneInOrder = (node: Node): boolean =>
  node.operator.traits?.isOneToOne === true && callOf(node)?.ordered !== false;

/**
 * Moves `skip`, `take` or `shard` ahead of the maps before it, so that they run only on what it
 * keeps. A map has no level in a mark, so the marks stay the same.
 */
export function selectFirst(node: Node): Node | undefined {
  const selection = node.operator.selection?.(node.params);
  if (selection === undefined) return undefined;
  const passed: Node[] = [];
  let [source] = node.inputs;
  for (; isOneToOneInOrder(source); [source] = source.inputs) passed.push(source);
  if (!passed.some(callOf)) return undefined;
  return passed.reduceRight(
    (input, step) =>
      derive(step, { inputs: [input], numbering: within(step.numbering, selection) }),
    derive(node, { inputs: [source] }),
  );
}

function within(outer = EVERY, inner: Selection): Selection | undefined {
  const [first, step] = [outer.first + inner.first * outer.step, outer.step * inner.step];
  return first === 0 && step === 1 ? undefined : { first, step };
}
