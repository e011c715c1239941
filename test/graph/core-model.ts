import fc from 'fast-check';
import type { Edge, GraphNode } from '../../src/index.ts';

const drafts = fc.array(
  fc.record({
    op: fc.constantFrom('Pass', 'Work'),
    values: fc.array(fc.tuple(fc.nat(), fc.constantFrom('', '', ':0', ':1')), { maxLength: 3 }),
    controls: fc.array(fc.nat(), { maxLength: 2 }),
  }),
  { minLength: 1, maxLength: 14, size: 'max' },
);

/** Node `i` of `count` reads only nodes below `reach(i, count)`. */
const nodesWithin = (reach: (i: number, count: number) => number) =>
  drafts.map((all) =>
    all.map(({ op, values, controls }, i): GraphNode => {
      const range = reach(i, all.length);
      const inputs = [
        ...values.map(([n, port]) => `n${n % range}${port}`),
        ...controls.map((n) => `^n${n % range}`),
      ];
      return { name: `n${i}`, op, inputs: range === 0 ? [] : inputs, params: {} };
    }),
  );

export const acyclicNodes = nodesWithin((i) => i).chain((nodes) =>
  fc.shuffledSubarray(nodes, { minLength: nodes.length }),
);

export const anyNodes = nodesWithin((i, count) => (i % 3 === 0 ? 0 : Math.min(i + 2, count)));

export const edgesOf = (nodes: readonly GraphNode[]): Edge[] =>
  nodes.flatMap(({ name: to, inputs }) =>
    inputs.map((input, slot) => {
      if (input.startsWith('^')) return { from: input.slice(1), port: -1, to, slot: -1 };
      const [from, port = 0] = input.split(':');
      return { from, port: Number(port), to, slot };
    }),
  );

export function ancestorsOf(edges: readonly Edge[], name: string): Set<string> {
  const found = new Set<string>();
  for (let size = -1; size < found.size;) {
    size = found.size;
    for (const { from, to } of edges) if (to === name || found.has(to)) found.add(from);
  }
  return found;
}

export const canBypass = (edges: readonly Edge[], name: string) =>
  edges
    .filter(({ from, port }) => from === name && port >= 0)
    .every(({ port }) => edges.some(({ to, slot }) => to === name && slot === port));

/** Bypasses one node. */
export function without(nodes: readonly GraphNode[], name: string): GraphNode[] {
  const gone = nodes.find((node) => node.name === name)!;
  return nodes
    .filter((node) => node !== gone)
    .map((node) => {
      const edges = edgesOf([node]);
      if (!edges.some(({ from }) => from === name)) return node;
      const inputs = edges.flatMap(({ from, port }, i) => {
        if (from !== name) return node.inputs[i];
        return port < 0 ? [] : gone.inputs[port];
      });
      return { ...node, inputs: [...inputs, ...edgesOf([gone]).map(({ from }) => `^${from}`)] };
    });
}

/** What each node reads and waits for, however its inputs are spelled. */
export const meaningOf = (nodes: readonly GraphNode[]) =>
  nodes.map((node) => ({
    name: node.name,
    reads: edgesOf([node]).filter(({ port }) => port >= 0),
    waitsFor: [...new Set(edgesOf([node]).map(({ from }) => from))].sort(),
  }));
