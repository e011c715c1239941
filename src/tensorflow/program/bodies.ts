import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { Graph, type GraphNode } from '../../graph/core/graph.ts';
import type { ArgDef, FunctionDef, GraphDef, NodeDef } from '../proto/schema.ts';
import { SIGNATURES } from './signatures.ts';

/** An argument is a node too, but has no definition. */
export type BodyNode = GraphNode<NodeDef | undefined>;

/** The nodes that the results of a function, or of the top level, depend on. */
export interface Body {
  readonly graph: Graph<NodeDef | undefined>;
  readonly parameters: readonly ArgDef[];
  /** Each is the one input of a node. A type that is undefined is not declared. */
  readonly results: readonly { readonly node: string; readonly type: number | undefined }[];
}

export interface Bodies {
  readonly top: Body;
  readonly functions: ReadonlyMap<string, Body>;
}

const MOST_OPS_SHOWN = 20;

/** TensorFlow's names have no spaces, so these cannot clash with them. */
export const argumentNode = (name: string): string => `argument ${name}`;
const resultNode = (name: string): string => `result ${name}`;

/** Says where an error arose. */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error;
    throw new MillraceError(error.code, `${place}: ${error.message}`, error);
  }
}

/** All that the result depends on. Unknown ops are refused together, before any other fault in a node. */
export function reachableBodies(graph: GraphDef): Bodies {
  const library = libraryOf(graph);
  const top = topBody(graph);
  const functions = new Map<string, Body>();
  const unknown = new Map<string, string>();
  const pending = [{ body: top, place: '' }];
  for (const { body, place } of pending) {
    for (const { name, op, params: node } of body.graph.nodes) {
      if (node === undefined) continue;
      if (!SIGNATURES.has(op) && !unknown.has(op)) unknown.set(op, `node "${name}"${place}`);
      for (const { kind, func } of Object.values(node.attr)) {
        const definition = kind === 'func' && !functions.has(func.name) && library.get(func.name);
        if (!definition) continue;
        const called = within(`Function "${func.name}"`, () => functionBody(definition));
        functions.set(func.name, called);
        pending.push({ body: called, place: ` of function "${func.name}"` });
      }
    }
  }
  if (unknown.size > 0) throw unknownOps(unknown);
  return { top, functions };
}

function unknownOps(unknown: ReadonlyMap<string, string>): MillraceError {
  const shown = [...unknown].slice(0, MOST_OPS_SHOWN).map(([op, place]) => `${op} (${place})`);
  if (unknown.size > shown.length) shown.push(`${unknown.size - shown.length} more`);
  return new MillraceError(
    'ERR_UNSUPPORTED',
    `The graph uses ${unknown.size === 1 ? 'an op that is' : 'ops that are'} not supported: ` +
      `${shown.join(', ')}. Export the pipeline up to that step, and add the rest with map().`,
  );
}

function libraryOf({ library }: GraphDef): Map<string, FunctionDef> {
  const functions = new Map<string, FunctionDef>();
  for (const definition of library?.function ?? []) {
    const name = definition.signature?.name;
    if (name === undefined) continue;
    if (functions.has(name)) throw invalidArgument(`The graph has two functions named "${name}".`);
    functions.set(name, definition);
  }
  return functions;
}

function topBody({ node: nodes }: GraphDef): Body {
  const results = nodes.filter(({ op }) => op === '_Retval');
  if (results.length !== 1) {
    throw invalidArgument(
      `The graph must have one _Retval node, but has ${results.length} among its ${nodes.length} ` +
        'nodes. It is cut short, or was not saved from a tf.data dataset.',
    );
  }
  const [{ name }] = results;
  const graph = new Graph<NodeDef | undefined>(nodes.map((node) => toNode(node, node.input)));
  return { graph: graph.prune([name]), parameters: [], results: [{ node: name, type: undefined }] };
}

const toNode = (node: NodeDef, inputs: readonly string[]): BodyNode => ({
  name: node.name,
  op: node.op,
  inputs,
  params: node,
});

function functionBody({ signature, node_def: nodes, ret }: FunctionDef): Body {
  const { input_arg: parameters, output_arg: outputs } = signature!;
  const ops = new Map(nodes.map(({ name, op }) => [name, op]));

  /** Turns `argument` and `node:output:0` into the inputs of a graph. */
  function respell(input: string): string {
    if (input.startsWith('^')) {
      return ops.has(input.slice(1)) ? input : `^${argumentNode(input.slice(1))}`;
    }
    const [node, output, item = '0', ...rest] = input.split(':');
    if (output === undefined) return argumentNode(node);
    const known = SIGNATURES.get(ops.get(node) ?? '');
    if (rest.length === 0 && (!known || known.output?.[0] === output)) return `${node}:${item}`;
    throw invalidArgument(`${show(input)} names no output of "${node}".`);
  }

  const results = outputs.map(({ name }): BodyNode => {
    if (!Object.hasOwn(ret, name)) throw invalidArgument(`its result "${name}" has no value.`);
    return {
      name: resultNode(name),
      op: '_Result',
      inputs: [respell(ret[name])],
      params: undefined,
    };
  });
  const graph = new Graph([
    ...parameters.map(({ name }) => ({
      name: argumentNode(name),
      op: '_Arg',
      inputs: [],
      params: undefined,
    })),
    ...nodes.map((node) => toNode(node, node.input.map(respell))),
    ...results,
  ]);
  return {
    graph: graph.prune(results.map(({ name }) => name)),
    parameters,
    results: outputs.map(({ name, type }) => ({ node: resultNode(name), type })),
  };
}
