import { invalidArgument, show, type MillraceError } from '../../errors.ts';
import { NameTable } from './names.ts';
import type { Adjacency } from './order.ts';
import { CONTROL, isNodeName, parseInput } from './ports.ts';

export interface Named {
  readonly name: string;
  readonly op: string;
  readonly inputs: readonly string[];
}

/** A graph's edges by number, in the order of its nodes and their inputs. */
export interface Links extends Adjacency {
  readonly names: NameTable;
  readonly ports: Int32Array;
}

export const invalidGraph = (problem: string): MillraceError =>
  invalidArgument(`The graph is not valid: ${problem}`);

export function checkNode(node: Named, number: number): void {
  if (typeof node !== 'object' || node === null) {
    throw invalidGraph(`node ${number} is ${show(node)}, and not { name, op, inputs, params }.`);
  }
  const { name, op, inputs } = node;
  if (typeof name !== 'string' || !isNodeName(name)) {
    throw invalidGraph(
      `${show(name)} cannot be the name of node ${number}. ` +
        'A name is a string that is not empty, and is spelled neither as ^node nor as node:1.',
    );
  }
  if (typeof op !== 'string') {
    throw invalidGraph(`the op of "${name}" must be a string, but is ${show(op)}.`);
  }
  if (!Array.isArray(inputs)) throw badInputs(node);
}

const badInputs = ({ name, inputs }: Named): MillraceError =>
  invalidGraph(`the inputs of "${name}" must be a list of strings, but are ${show(inputs)}.`);

export function link(nodes: readonly Named[]): Links {
  const starts = new Int32Array(nodes.length + 1);
  const nodeNames = nodes.map((node, i) => {
    checkNode(node, i);
    starts[i + 1] = starts[i] + node.inputs.length;
    return node.name;
  });
  const names = new NameTable(nodeNames, (name) => {
    throw invalidGraph(`there are two nodes named "${name}".`);
  });
  const sources = new Int32Array(starts[nodes.length]);
  const links = { names, starts, sources, ports: new Int32Array(sources.length) };
  readInputs(nodes, links);
  checkInputs(nodes, links);
  return links;
}

/** Few enough that their names stay in the processor's cache from one short loop to the next. */
const INPUTS_AT_ONCE = 256;

function readInputs(nodes: readonly Named[], { names, starts, sources, ports }: Links): void {
  const wanted: string[] = [];
  for (let first = 0, target = 0; first < sources.length; first += INPUTS_AT_ONCE) {
    const numbers = sources.subarray(first, first + INPUTS_AT_ONCE);
    for (let i = 0; i < numbers.length; i++) {
      while (first + i >= starts[target + 1]) target++;
      wanted[i] = nodes[target].inputs[first + i - starts[target]];
      if (typeof wanted[i] !== 'string') throw badInputs(nodes[target]);
    }
    for (let i = 0; i < numbers.length; i++) {
      const { node, port } = parseInput(wanted[i]);
      wanted[i] = node;
      ports[first + i] = port;
    }
    names.numberAll(wanted, numbers);
  }
}

function checkInputs(nodes: readonly Named[], { starts, sources, ports }: Links): void {
  for (let target = 0; target < nodes.length; target++) {
    for (let edge = starts[target], slot = 0; edge < starts[target + 1]; edge++, slot++) {
      const isLate = slot > 0 && ports[edge - 1] === CONTROL && ports[edge] !== CONTROL;
      if (sources[edge] >= 0 && !isLate) continue;
      const { name, inputs } = nodes[target];
      throw invalidGraph(
        isLate
          ? `"${name}" lists "${inputs[slot]}" after a control input.`
          : `"${name}" reads "${inputs[slot]}", which is missing.`,
      );
    }
  }
}
