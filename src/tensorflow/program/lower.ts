import { invalidArgument, MillraceError } from '../../errors.ts';
import { CONTROL } from '../../graph/core/ports.ts';
import { optionalAttr, requiredAttr, typesAttr, valueTypeOf } from '../proto/attributes.ts';
import { Constants } from '../proto/constants.ts';
import type { GraphDef, NodeDef } from '../proto/schema.ts';
import { argumentNode, reachableBodies, within, type Body } from './bodies.ts';
import { arityOf, checkTypes, settingsOf } from './check-node.ts';
import {
  checkSameTypes,
  typeAt,
  type Functions,
  type Routine,
  type Step,
  type ValueType,
} from './routine.ts';
import { SIGNATURES } from './signatures.ts';

/** Each level of functions is a level of datasets within datasets, which a pull goes through. */
const MAX_NESTING = 32;

/** Checks all that a graph's result depends on, and turns it into routines. */
export function lower(graph: GraphDef): { top: Routine; functions: Functions } {
  const { top, functions } = reachableBodies(graph);
  const lowering = new Lowering(functions);
  return { top: lowering.routineOf(top), functions: lowering.routines };
}

class Lowering {
  readonly routines: Routine[] = [];
  readonly #bodies: ReadonlyMap<string, Body>;
  readonly #constants = new Constants();
  readonly #numbers = new Map<string, number>();
  /** How many levels of functions each routine has, counting itself. */
  readonly #heights: number[] = [];
  readonly #callers = new Set<string>();

  constructor(bodies: ReadonlyMap<string, Body>) {
    this.#bodies = bodies;
  }

  routineOf({ graph, parameters: declared, results }: Body): Routine {
    graph.validate(({ name, params }) => params && within(`Node "${name}"`, () => arityOf(params)));
    const parameters = declared.map(({ type }) => valueTypeOf(type));
    const steps: Step[] = [];
    const slots = new Map(declared.map(({ name }, slot) => [argumentNode(name), slot]));
    const typeOf = (slot: number): ValueType => typeAt({ parameters, steps }, slot);
    const inputsOf = (name: string): number[] =>
      graph.fanIn(name).flatMap(({ from, port }) => {
        if (port === CONTROL) return [];
        if (port === 0 && slots.has(from)) return [slots.get(from)!];
        throw invalidArgument(`"${name}" reads output ${port} of "${from}", which has no such.`);
      });
    for (const { name, op, params: node } of graph.sorted()) {
      if (node === undefined) continue;
      const inputs = inputsOf(name);
      within(`Node "${name}"`, () => {
        const type = checkTypes(node, inputs.map(typeOf));
        if (type === undefined) return;
        if (op === 'Identity') return void slots.set(name, inputs[0]);
        slots.set(name, parameters.length + steps.length);
        steps.push({ name, op, inputs, type, ...this.#attributesOf(node, type) });
      });
    }
    const resultSlots = results.map(({ node, type }) => {
      const slot = inputsOf(node).at(0);
      const found = slot === undefined ? 'no value' : typeOf(slot);
      const wanted = type === undefined ? 'dataset' : valueTypeOf(type);
      if (found === wanted) return slot!;
      throw invalidArgument(`its ${node} is ${found}, but is declared as ${wanted}.`);
    });
    return { parameters, steps, results: resultSlots };
  }

  #attributesOf(node: NodeDef, type: ValueType): Partial<Step> {
    if (node.op === 'Const') return this.#constantOf(node, type);
    const { calls } = SIGNATURES.get(node.op)!;
    if (calls === undefined) return settingsOf(node);
    const callee = this.#numberOf(requiredAttr(node, calls, 'func').name);
    const captured = typesAttr(node, 'Targuments') ?? [];
    const { parameters } = this.routines[callee];
    const last = parameters.slice(Math.max(0, parameters.length - captured.length));
    checkSameTypes('it captures', captured, last);
    return { ...settingsOf(node), callee };
  }

  #constantOf(node: NodeDef, type: ValueType): Partial<Step> {
    const tensor = requiredAttr(node, 'value', 'tensor');
    const declared = valueTypeOf(optionalAttr(node, 'dtype', 'type') ?? tensor.dtype);
    if (declared !== type) throw invalidArgument(`it holds ${type}, but its dtype is ${declared}.`);
    if (type === 'resource') return {};
    if (type !== 'dataset') return { value: this.#constants.decode(tensor, type) };
    throw new MillraceError('ERR_UNSUPPORTED', 'a constant of DT_VARIANT is not supported.');
  }

  #numberOf(name: string): number {
    const number = this.#numbers.get(name) ?? this.#lowerFunction(name);
    if (this.#callers.size + this.#heights[number] > MAX_NESTING) throw tooNested();
    return number;
  }

  #lowerFunction(name: string): number {
    const body = this.#bodies.get(name);
    if (body === undefined) {
      throw invalidArgument(`the library has no function "${name}". The graph may be cut short.`);
    }
    if (this.#callers.has(name)) throw invalidArgument(`the function "${name}" calls itself.`);
    if (this.#callers.size === MAX_NESTING) throw tooNested();
    this.#callers.add(name);
    const routine = within(`Function "${name}"`, () => this.routineOf(body));
    this.#callers.delete(name);
    const heights = routine.steps.map(({ callee }) => this.#heights[callee ?? -1] ?? 0);
    this.#heights.push(1 + heights.reduce((a, b) => Math.max(a, b), 0));
    this.#numbers.set(name, this.routines.length);
    return this.routines.push(routine) - 1;
  }
}

const tooNested = (): MillraceError =>
  new MillraceError('ERR_LIMIT', `functions are nested more than ${MAX_NESTING} deep.`);
