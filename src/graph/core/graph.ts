import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { checkFunction } from '../call.ts';
import { bypassedInputs } from './bypass.ts';
import { Consumers } from './consumers.ts';
import { checkNode, invalidGraph, link, type Links } from './links.ts';
import { inputsFirst } from './order.ts';
import { CONTROL, spellInput } from './ports.ts';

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
type Arity<Params> = (node: GraphNode<Params>) => number | undefined;

const LONGEST_SHOWN_CYCLE = 10;

/** Named nodes and the edges between them. It never changes, and nothing in it recurses on depth. */
export class Graph<Params = unknown> {
  readonly nodes: readonly GraphNode<Params>[];
  /** The same, but not frozen: V8 reads a frozen array several times slower. */
  readonly #nodes: readonly GraphNode<Params>[];
  readonly #links: Links;
  #consumers: Consumers | undefined;
  #wholeOrder: Int32Array | undefined;

  /** Refuses a malformed node, a duplicate name and a missing input. */
  constructor(nodes: Iterable<GraphNode<Params>>) {
    if (typeof nodes?.[Symbol.iterator] !== 'function') {
      throw invalidGraph(`it is made from a list of nodes, but got ${show(nodes)}.`);
    }
    this.#nodes = [...nodes];
    this.#links = link(this.#nodes);
    this.nodes = Object.freeze([...this.#nodes]);
  }

  has(name: string): boolean {
    return typeof name === 'string' && this.#links.names.numberOf(name) >= 0;
  }

  node(name: string): GraphNode<Params> {
    return this.#nodes[this.#numberOf(name)];
  }

  /** The edges into a node, in the order of its inputs. */
  fanIn(name: string): Edge[] {
    const target = this.#numberOf(name);
    const first = this.#links.starts[target];
    return this.#nodes[target].inputs.map((_, slot) => this.#edge(first + slot, target));
  }

  /** The edges out of a node, or out of one of its ports. */
  fanOut(name: string, port?: number): Edge[] {
    const source = this.#numberOf(name);
    if (port !== undefined && !(Number.isInteger(port) && port >= CONTROL)) {
      throw invalidArgument(`A port is a whole number from -1 up, but got ${show(port)}.`);
    }
    const consumers = (this.#consumers ??= new Consumers(this.#links));
    return Array.from(consumers.edgesFrom(source, port), (edge) =>
      this.#edge(edge, consumers.targets[edge]),
    );
  }

  /** Refuses a cycle, and a node that reads another number of values than `arity` gives. */
  validate(arity?: Arity<Params>): this {
    if (arity !== undefined) this.#checkArity(arity);
    this.#orderAll();
    return this;
  }

  /** Every node, each after its inputs. */
  sorted(): GraphNode<Params>[] {
    return this.#nodesAt(this.#orderAll());
  }

  /** The graph of these nodes and all that they depend on, each after its inputs. */
  prune(outputs: readonly string[]): Graph<Params> {
    if (!Array.isArray(outputs)) {
      throw invalidArgument(`prune takes a list of names, but got ${show(outputs)}.`);
    }
    const kept = this.#order(Array.from(outputs, (name) => this.#numberOf(name)));
    return new Graph(this.#nodesAt(kept));
  }

  /** The graph with `replacement` in a node's place, and read by that node's consumers. */
  replace(name: string, replacement: GraphNode<Params>): Graph<Params> {
    const replaced = this.#numberOf(name);
    checkNode(replacement, replaced);
    const { starts, sources, ports } = this.#links;
    const nodes = this.#nodes.map((node, number) => {
      if (number === replaced) return replacement;
      let inputs: string[] | undefined;
      for (let edge = starts[number]; edge < starts[number + 1]; edge++) {
        if (sources[edge] !== replaced) continue;
        inputs ??= [...node.inputs];
        inputs[edge - starts[number]] = spellInput({ node: replacement.name, port: ports[edge] });
      }
      return inputs === undefined ? node : { ...node, inputs };
    });
    return new Graph(nodes);
  }

  /**
   * The graph without the nodes that `picks` chooses. What read port `i` of such a node reads that
   * node's input `i`, and gains a control input for whatever else it waited for through it.
   */
  bypass(picks: (node: GraphNode<Params>) => boolean): Graph<Params> {
    checkFunction(picks, 'The argument of bypass');
    const isPicked = this.#nodes.map((node) => picks(node));
    const changed = bypassedInputs(this.#nodes, this.#links, this.#orderAll(), isPicked);
    const kept: GraphNode<Params>[] = [];
    this.#nodes.forEach((node, number) => {
      const inputs = changed[number];
      if (!isPicked[number]) kept.push(inputs === undefined ? node : { ...node, inputs });
    });
    return new Graph(kept);
  }

  #numberOf(name: string): number {
    if (typeof name !== 'string') {
      throw invalidArgument(`A node's name is a string, but got ${show(name)}.`);
    }
    const number = this.#links.names.numberOf(name);
    if (number >= 0) return number;
    throw new MillraceError('ERR_NOT_FOUND', `The graph has no node named "${name}".`);
  }

  #checkArity(arity: Arity<Params>): void {
    checkFunction(arity, 'The argument of validate');
    const { starts, ports } = this.#links;
    this.#nodes.forEach((node, i) => {
      const expected = arity(node);
      if (expected === undefined) return;
      let count = node.inputs.length;
      while (count > 0 && ports[starts[i] + count - 1] === CONTROL) count--;
      if (count === expected) return;
      const inputs = `${count} input${count === 1 ? '' : 's'}`;
      throw invalidGraph(`"${node.name}" has ${inputs}, but ${node.op} takes ${expected}.`);
    });
  }

  #nodesAt(numbers: Int32Array): GraphNode<Params>[] {
    const nodes = new Array<GraphNode<Params>>(numbers.length);
    for (let i = 0; i < numbers.length; i++) nodes[i] = this.#nodes[numbers[i]];
    return nodes;
  }

  #edge(edge: number, target: number): Edge {
    const { starts, sources, ports } = this.#links;
    const port = ports[edge];
    const slot = port === CONTROL ? CONTROL : edge - starts[target];
    return { from: this.#nodes[sources[edge]].name, port, to: this.#nodes[target].name, slot };
  }

  #orderAll(): Int32Array {
    return (this.#wholeOrder ??= this.#order());
  }

  #order(roots?: readonly number[]): Int32Array {
    return inputsFirst(this.#links, roots, (cycle) => {
      const names = this.#nodesAt(cycle.subarray(0, LONGEST_SHOWN_CYCLE)).map(
        ({ name }) => `"${name}"`,
      );
      const rest = cycle.length > names.length ? [`${cycle.length - names.length} more`] : [];
      throw invalidGraph(`it has a cycle: ${[...names, ...rest, names[0]].join(' reads ')}.`);
    });
  }
}
