import { MillraceError } from '../../errors.ts';
import { consumersOf, invalidGraph, link, type Consumers, type Links } from './links.ts';
import { inputsFirst } from './order.ts';
import { CONTROL } from './ports.ts';

export interface GraphNode<Params = unknown> {
  readonly name: string;
  readonly op: string;
  /** `node` or `node:1` for each value that it reads, and then `^node` for each control input. */
  readonly inputs: readonly string[];
  readonly params: Params;
}

/** Output `port` of `from` is input `slot` of `to`. Both are -1 for a control input. */
export interface Edge {
  readonly from: string;
  readonly port: number;
  readonly to: string;
  readonly slot: number;
}

/** How many values a node must read, or undefined if any number will do. */
export type Arity<Params> = (node: GraphNode<Params>) => number | undefined;

const LONGEST_SHOWN_CYCLE = 10;

/** Named nodes and the edges between them. It never changes, and nothing in it recurses on depth. */
export class Graph<Params = unknown> {
  readonly nodes: readonly GraphNode<Params>[];
  readonly #links: Links;
  #consumers: Consumers | undefined;

  /** Refuses a duplicate name and a missing input. */
  constructor(nodes: Iterable<GraphNode<Params>>) {
    this.nodes = Object.freeze([...nodes]);
    this.#links = link(this.nodes);
  }

  has(name: string): boolean {
    return this.#links.numbers.has(name);
  }

  node(name: string): GraphNode<Params> {
    return this.nodes[this.#numberOf(name)];
  }

  /** The edges into a node, in the order of its inputs. */
  fanIn(name: string): Edge[] {
    const target = this.#numberOf(name);
    const first = this.#links.starts[target];
    return this.nodes[target].inputs.map((_, slot) => this.#edge(first + slot, target));
  }

  /** The edges out of a node, or out of one of its ports. */
  fanOut(name: string, port?: number): Edge[] {
    const source = this.#numberOf(name);
    const { starts, edges, targets } = (this.#consumers ??= consumersOf(this.#links));
    const found: Edge[] = [];
    for (let i = starts[source]; i < starts[source + 1]; i++) {
      if (port === undefined || port === this.#links.ports[edges[i]]) {
        found.push(this.#edge(edges[i], targets[i]));
      }
    }
    return found;
  }

  /** Refuses a cycle, and a node that reads another number of values than `arity` gives. */
  validate(arity?: Arity<Params>): this {
    const { starts, ports } = this.#links;
    this.nodes.forEach((node, i) => {
      const expected = arity?.(node);
      if (expected === undefined) return;
      let count = node.inputs.length;
      while (count > 0 && ports[starts[i] + count - 1] === CONTROL) count--;
      if (count === expected) return;
      const inputs = `${count} input${count === 1 ? '' : 's'}`;
      throw invalidGraph(`"${node.name}" has ${inputs}, but ${node.op} takes ${expected}.`);
    });
    this.#order(this.nodes.keys());
    return this;
  }

  /** Every node, each after its inputs. */
  sorted(): GraphNode<Params>[] {
    return this.#order(this.nodes.keys()).map((number) => this.nodes[number]);
  }

  /** The graph of these nodes and all that they depend on, each after its inputs. */
  prune(outputs: readonly string[]): Graph<Params> {
    const kept = this.#order(outputs.map((name) => this.#numberOf(name)));
    return new Graph(kept.map((number) => this.nodes[number]));
  }

  /** The graph with `replacement` in a node's place, and read by that node's consumers. */
  replace(name: string, replacement: GraphNode<Params>): Graph<Params> {
    const nodes = this.nodes.with(this.#numberOf(name), replacement);
    for (const consumer of new Set(this.fanOut(name).map(({ to }) => to))) {
      const number = this.#numberOf(consumer);
      if (consumer === name) continue;
      const inputs = this.fanIn(consumer).map(({ from }, slot) => {
        const input = nodes[number].inputs[slot];
        return from === name ? input.replace(name, () => replacement.name) : input;
      });
      nodes[number] = { ...nodes[number], inputs };
    }
    return new Graph(nodes);
  }

  #numberOf(name: string): number {
    const number = this.#links.numbers.get(name);
    if (number !== undefined) return number;
    throw new MillraceError('ERR_NOT_FOUND', `The graph has no node named "${name}".`);
  }

  #edge(edge: number, target: number): Edge {
    const { starts, sources, ports } = this.#links;
    const port = ports[edge];
    const slot = port === CONTROL ? CONTROL : edge - starts[target];
    return { from: this.nodes[sources[edge]].name, port, to: this.nodes[target].name, slot };
  }

  #order(roots: Iterable<number>): number[] {
    return inputsFirst(this.#links, roots, (cycle) => {
      const names = cycle.slice(0, LONGEST_SHOWN_CYCLE).map((i) => `"${this.nodes[i].name}"`);
      const rest = cycle.length > names.length ? [`${cycle.length - names.length} more`] : [];
      throw invalidGraph(`it has a cycle: ${[...names, ...rest, names[0]].join(' reads ')}.`);
    });
  }
}
