import { invalidArgument, show, type MillraceError } from '../../errors.ts';
import type { Adjacency } from './order.ts';
import { CONTROL, isNodeName, parseInput } from './ports.ts';

interface Named {
  readonly name: string;
  readonly inputs: readonly string[];
}

/** A graph's edges by number, in the order of its nodes and their inputs. */
export interface Links extends Adjacency {
  readonly numbers: ReadonlyMap<string, number>;
  readonly ports: Int32Array;
}

/** The edges that leave node `i` are `edges` from `starts[i]` up to `starts[i + 1]`. */
export interface Consumers {
  readonly starts: Int32Array;
  readonly edges: Int32Array;
  /** The node at which each of those ends. */
  readonly targets: Int32Array;
}

export const invalidGraph = (problem: string): MillraceError =>
  invalidArgument(`The graph is not valid: ${problem}`);

function numberNodes(nodes: readonly Named[]): Map<string, number> {
  const numbers = new Map<string, number>();
  nodes.forEach(({ name }, number) => {
    if (!isNodeName(name)) throw invalidGraph(`${show(name)} cannot be the name of a node.`);
    if (numbers.set(name, number).size === number) {
      throw invalidGraph(`there are two nodes named "${name}".`);
    }
  });
  return numbers;
}

export function link(nodes: readonly Named[]): Links {
  const numbers = numberNodes(nodes);
  const starts = new Int32Array(nodes.length + 1);
  nodes.forEach(({ inputs }, i) => (starts[i + 1] = starts[i] + inputs.length));
  const sources = new Int32Array(starts[nodes.length]);
  const ports = new Int32Array(sources.length);
  let edge = 0;
  for (const { name, inputs } of nodes) {
    let hasControl = false;
    for (const input of inputs) {
      let source = numbers.get(input);
      if (source === undefined) {
        const { node, port } = parseInput(input);
        source = numbers.get(node);
        ports[edge] = port;
      }
      if (source === undefined) throw invalidGraph(`"${name}" reads "${input}", which is missing.`);
      if (ports[edge] === CONTROL) hasControl = true;
      else if (hasControl) throw invalidGraph(`"${name}" lists "${input}" after a control input.`);
      sources[edge++] = source;
    }
  }
  return { numbers, starts, sources, ports };
}

export function consumersOf({ starts: inputStarts, sources }: Links): Consumers {
  const starts = new Int32Array(inputStarts.length);
  for (const source of sources) starts[source + 1]++;
  for (let i = 1; i < starts.length; i++) starts[i] += starts[i - 1];
  const free = starts.slice();
  const edges = new Int32Array(sources.length);
  const targets = new Int32Array(sources.length);
  for (let edge = 0, target = 0; edge < sources.length; edge++) {
    while (edge >= inputStarts[target + 1]) target++;
    const slot = free[sources[edge]]++;
    edges[slot] = edge;
    targets[slot] = target;
  }
  return { starts, edges, targets };
}
