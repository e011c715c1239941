import { invalidArgument, MillraceError } from '../errors.ts';
import { Graph } from '../graph/core/graph.ts';
import type { Node } from '../graph/operator.ts';
import { mapFields } from '../tensor/structure.ts';
import { atNode } from './blame.ts';
import type { Builder, Registry, Unchecked } from './builder.ts';
import { decodeGraph, type KernelReference, type StoredNode } from './format.ts';

/**
 * Checks that a kernel may be loaded, and gives the function that loads it. No kernel is loaded
 * until the graph and all of its kernels have passed.
 */
export type Admitter = (kernel: KernelReference, all: readonly KernelReference[]) => () => unknown;

export function loadPipeline(bytes: unknown, registry: Registry, admit: Admitter): Node {
  const { nodes, kernels } = decodeGraph(bytes);
  const builderOf = (node: StoredNode): Builder => registry.get(node.op) ?? refuseOp(node);
  const sorted: StoredNode[] = new Graph(nodes)
    .validate((node) => builderOf(node).arity(node.params, node.inputs.length))
    .sorted();

  const loaders = new Map<number, () => unknown>();
  forEachNode(sorted, ({ functions = {} }) => {
    for (const n of Object.values(functions)) {
      if (!loaders.has(n)) loaders.set(n, admit(kernels[n], kernels));
    }
  });

  const loaded: unknown[] = [];
  const built = new Map<string, Node>();
  forEachNode(sorted, (node) => {
    const { label: name = node.name, key = 0n, functions = {} } = node;
    const inputs = node.inputs.map((input) => built.get(input) ?? refuseInput(input));
    const fns = mapFields(functions, (n) => (loaded[n] ??= loaders.get(n)!()));
    const params = { ...node.params, ...fns, name } as unknown as Unchecked;
    built.set(node.name, Object.freeze({ ...builderOf(node).build(inputs, params), name, key }));
  });
  return built.get(nodes.at(-1)!.name)!;
}

function forEachNode(nodes: readonly StoredNode[], visit: (node: StoredNode) => void): void {
  for (const node of nodes) {
    try {
      visit(node);
    } catch (error) {
      throw atNode(error, node.label ?? node.name);
    }
  }
}

function refuseOp({ name, op, label = name }: StoredNode): never {
  const message = `This millrace has no op "${op}". Upgrade it.`;
  throw atNode(new MillraceError('ERR_UNSUPPORTED', message), label);
}

function refuseInput(input: string): never {
  throw invalidArgument(`It reads "${input}", but a pipeline has no ports and no control inputs.`);
}
