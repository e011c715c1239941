import { TooDeep, Unstorable, WHAT_IS_STORABLE } from '../checkpoint/values.ts';
import { MillraceError } from '../errors.ts';
import { labelOf, nodesOf } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { plainNodes } from '../graph/to-graph.ts';
import { extendPath } from '../tensor/structure.ts';
import { atNode } from './blame.ts';
import { encodeGraph, type KernelReference, type StoredNode } from './format.ts';

/** Gives the reference for the function that is a node's parameter `param`. */
export type Referrer = (fn: unknown, param: string) => KernelReference;

const SHOWN_KEYS = 8;

export function storePipeline(root: Node, referTo: Referrer): Uint8Array {
  const nodes = nodesOf(root);
  const kernels: KernelReference[] = [];
  const firstUsers: Node[] = [];
  const numbers = new Map<unknown, number>();

  function numberOf(fn: unknown, param: string, node: Node): number {
    if (!numbers.has(fn)) {
      try {
        numbers.set(fn, kernels.push(referTo(fn, param)) - 1);
      } catch (error) {
        throw atNode(error, node.name, labelOf(node));
      }
      firstUsers.push(node);
    }
    return numbers.get(fn)!;
  }

  const stored = plainNodes(nodes).map(({ name, op, inputs, params: settings }, i): StoredNode => {
    const node = nodes[i];
    const params: Record<string, unknown> = {};
    let functions: Record<string, number> | undefined;
    for (const [param, value] of Object.entries(settings)) {
      if (typeof value === 'function') (functions ??= {})[param] = numberOf(value, param, node);
      else params[param] = value;
    }
    const label = node.name === name ? undefined : node.name;
    return { name, op, inputs, params, label, key: node.key || undefined, functions };
  });

  try {
    return encodeGraph({ nodes: stored, kernels });
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    const [list, number, , ...keys] = error.keys;
    const node = (list === 'nodes' ? nodes : firstUsers)[number as number];
    const path = keys
      .slice(0, SHOWN_KEYS)
      .reduce<string>(extendPath, list === 'nodes' ? '' : 'args');
    throw atNode(cannotStore(path, error), node.name, labelOf(node));
  }
}

function cannotStore(path: string, problem: Unstorable): MillraceError {
  const found = `serialize() cannot store "${path}", which is ${problem.message}.`;
  if (problem instanceof TooDeep) return new MillraceError('ERR_LIMIT', found);
  const advice = problem.message.endsWith(' of Dataset')
    ? 'Join datasets with concat, zip, chooseFrom or sampleFrom, or build them in a kernel.'
    : WHAT_IS_STORABLE;
  return new MillraceError('ERR_INVALID_ARGUMENT', `${found} ${advice}`);
}
