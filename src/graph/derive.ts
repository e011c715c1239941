import { nodesOf } from './node.ts';
import type { Node } from './operator.ts';

type Changes = Partial<Pick<Node, 'operator' | 'inputs' | 'params' | 'numbering' | 'share'>>;

export const writtenOf = (node: Node): Node => node.written ?? node;

/** A copy of a node for the engine to run. Keys and checkpoints still go by the node as written. */
export function derive(node: Node, changes: Changes): Node {
  const { operator, inputs, params } = { ...node, ...changes };
  const counts = inputs.map((input) => input.cardinality);
  return Object.freeze({
    ...node,
    ...changes,
    written: writtenOf(node),
    cardinality: operator.cardinality?.(params, ...counts) ?? 'unknown',
    depth: 1 + inputs.reduce((deepest, input) => Math.max(deepest, input.depth), 0),
  });
}

export function withInputs(node: Node, inputs: readonly Node[]): Node {
  return inputs.every((input, i) => input === node.inputs[i]) ? node : derive(node, { inputs });
}

/** What `visit` makes of the root. It is given each node once, with what it made of the inputs. */
export function fold<Result>(root: Node, visit: (node: Node, inputs: Result[]) => Result): Result {
  const results = new Map<Node, Result>();
  for (const node of nodesOf(root)) {
    const inputs = node.inputs.map((input) => results.get(input)!);
    results.set(node, visit(node, inputs));
  }
  return results.get(root)!;
}
