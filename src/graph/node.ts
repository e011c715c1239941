import { basename } from 'node:path';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import { drawKey } from '../random/seeds.ts';
import { textOf } from '../remote/location.ts';
import { checkNesting, isRecord, mapFields, type Fields } from '../tensor/structure.ts';
import type { Call } from './call.ts';
import type { Node, Operator } from './operator.ts';
import { checkOptionNames, type NodeOptions } from './params.ts';

/** A `Dataset` shows its node under this key, so that nothing below the builder has to import it. */
export const NODE = Symbol.for('millrace.node');

export function nodeOf(value: unknown): Node | undefined {
  return (value as { [NODE]?: Node } | null | undefined)?.[NODE];
}

/** All that operators and the engine ask of a `Dataset`. */
export const asDataset = (node: Node): object => ({ [NODE]: node });

export const callOf = (node: Node): Call | undefined => node.operator.call?.(node.params);

export function checkDataset(value: unknown, what: string): Node {
  const node = nodeOf(value);
  if (node !== undefined) return node;
  throw invalidArgument(`${what} must be a Dataset, but got ${show(value)}.`);
}

interface Blueprint<Params> {
  readonly inputs?: readonly Node[];
  /** The arguments besides the inputs and options, by name. */
  readonly args?: Fields | undefined;
  /** Those that hold elements, which are too large to copy. */
  readonly data?: Fields;
  readonly options: NodeOptions;
  /** The options that the operator takes besides `name`. */
  readonly known?: readonly string[];
  /** Validates the arguments. Its errors are given the operator's name. */
  readonly params: (name: string) => Params;
}

export function createNode<Params>(operator: Operator<Params>, blueprint: Blueprint<Params>): Node {
  const { inputs = [], options, known = [] } = blueprint;
  const { op, traits } = operator;
  const depth = 1 + inputs.reduce((deepest, input) => Math.max(deepest, input.depth), 0);
  try {
    checkOptionNames(options, [...known, 'name']);
    const name = checkName(options.name) ?? `${op} #${depth}`;
    // Copying refuses a circular setting, so that no operator's own checks meet one.
    const settings = settingsOf(blueprint);
    const params = blueprint.params(name);
    const specs = inputs.map((input) => input.spec);
    const counts = inputs.map((input) => input.cardinality);
    const keptSpec = traits?.keepsElements ? specs[0] : undefined;
    const mayFail = operator.call !== undefined || (inputs.length > 0 && !traits?.keepsElements);
    const builtAt = {};
    if (mayFail) Error.captureStackTrace(builtAt, createNode);
    return Object.freeze({
      operator,
      op,
      name,
      inputs,
      params,
      settings,
      spec: operator.spec ? operator.spec(params, ...specs) : keptSpec,
      cardinality: operator.cardinality?.(params, ...counts) ?? 'unknown',
      depth,
      key: traits?.draws || operator.call ? drawKey() : 0n,
      builtAt,
    });
  } catch (error) {
    if (!(error instanceof MillraceError) || error.node !== undefined) throw error;
    const node = typeof options?.name === 'string' ? options.name : `${op} #${depth}`;
    throw new MillraceError(error.code, `${node}: ${error.message}`, { node, cause: error.cause });
  }
}

function settingsOf({ args = {}, data, options }: Blueprint<unknown>): Fields {
  const settings: Record<string, unknown> = { ...data };
  for (const [key, value] of [...Object.entries(args), ...Object.entries(options)]) {
    if (key !== 'name' && value !== undefined) settings[key] = frozenCopy(value, key);
  }
  return Object.freeze(settings);
}

/** Later changes to the caller's objects cannot reach it. A URL becomes its text. */
function frozenCopy(setting: unknown, name: string, depth = 0): unknown {
  checkNesting(depth, name);
  const copy = (part: unknown): unknown => frozenCopy(part, name, depth + 1);
  if (setting instanceof URL) return textOf(setting);
  if (Array.isArray(setting)) return Object.freeze(setting.map(copy));
  return isRecord(setting) ? Object.freeze(mapFields(setting, copy)) : setting;
}

function checkName(name: unknown): string | undefined {
  if (name === undefined || (typeof name === 'string' && name !== '')) return name;
  throw invalidArgument(`name must be a string that is not empty, but got ${show(name)}.`);
}

const OWN_FOLDER = new URL('..', import.meta.url).pathname;

/** The node's name, with the line of the user's code that built it. */
export function labelOf({ name, builtAt }: Node): string {
  const frames = typeof builtAt.stack === 'string' ? builtAt.stack.split('\n').slice(1) : [];
  const caller = frames.find((frame) => !frame.includes(OWN_FOLDER));
  const site = caller && /([^\s(]+:\d+):\d+\)?$/.exec(caller)?.[1];
  return site ? `${name} (${basename(site)})` : name;
}

/** Every node under `root` once, each after its inputs. */
export function nodesOf(root: Node): Node[] {
  const done = new Set<Node>();
  const stack = [{ node: root, next: 0 }];
  for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
    const input = top.node.inputs[top.next++] as Node | undefined;
    if (input === undefined) done.add(stack.pop()!.node);
    else if (!done.has(input)) stack.push({ node: input, next: 0 });
  }
  return [...done];
}

/** The node that does `node`'s work: a read-ahead changes nothing that a checkpoint describes. */
export function withoutReadAhead(node: Node): Node {
  while (node.operator.readAhead !== undefined) node = node.inputs[0];
  return node;
}

/** The nodes that seeds and checkpoints go by, in the order that gives each its place. */
export function placesOf(root: Node): Node[] {
  return nodesOf(root).filter((node) => node.operator.readAhead === undefined);
}
