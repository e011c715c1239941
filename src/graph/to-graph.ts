import type { Fields } from '../tensor/structure.ts';
import { Graph, type GraphNode } from './core/graph.ts';
import { isNodeName } from './core/ports.ts';
import { nodesOf } from './node.ts';
import type { Node } from './operator.ts';

export const toGraph = (root: Node): Graph<Fields> => new Graph(plainNodes(nodesOf(root)));

/** The nodes of a graph for those of a pipeline, in the same order. */
export function plainNodes(nodes: readonly Node[]): GraphNode<Fields>[] {
  const names = uniqueNames(nodes);
  return nodes.map((node) => ({
    name: names.get(node)!,
    op: node.op,
    inputs: node.inputs.map((input) => names.get(input)!),
    params: node.settings,
  }));
}

/** The first node with a valid name keeps it. Any other gets a number, as in `take #2 (2)`. */
function uniqueNames(nodes: readonly Node[]): Map<Node, string> {
  const owners = new Map<string, Node>();
  for (const node of nodes) {
    if (isNodeName(node.name) && !owners.has(node.name)) owners.set(node.name, node);
  }
  const counts = new Map<string, number>();
  const numbered = (name: string): string => {
    const stem = name.replace(/^\^/, '_');
    let count = counts.get(stem) ?? (owners.has(stem) ? 1 : 0);
    do count++;
    while (owners.has(`${stem} (${count})`));
    counts.set(stem, count);
    return `${stem} (${count})`;
  };
  return new Map(
    nodes.map((node) => [node, owners.get(node.name) === node ? node.name : numbered(node.name)]),
  );
}
