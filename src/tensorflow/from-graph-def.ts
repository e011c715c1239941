import { Dataset } from '../dataset.ts';
import type { Node } from '../graph/operator.ts';
import { checkOptionNames } from '../graph/params.ts';
import { checkCwd } from '../io/locations.ts';
import { imported } from '../operators/imported.ts';
import { leavesOf } from '../tensor/spec.ts';
import { declaredSpec, tensorTypes, type Handle, type Site } from './datasets/handle.ts';
import { compile } from './evaluate.ts';
import { callFunction } from './kernels.ts';
import { toTensor, type Value } from './math/values.ts';
import { within } from './program/bodies.ts';
import { lower } from './program/lower.ts';
import {
  calledBy,
  holdsReader,
  ROUTINE_VERSION,
  sliceOf,
  typeAt,
  type Functions,
  type Routine,
  type Step,
} from './program/routine.ts';
import { decodeGraph } from './proto/decode.ts';

export interface FromGraphDefOptions {
  /** The folder that the graph's relative file names start from. */
  readonly cwd?: string | URL;
}

/**
 * The dataset that a TensorFlow GraphDef or DatasetDef describes, in binary or text form. An element
 * is its one component, or a record of them keyed 0, 1 and so on. A `tf.string` is a `Buffer`.
 */
export function fromGraphDef<T = unknown>(
  graph: Uint8Array | ArrayBuffer | string,
  options: FromGraphDefOptions = {},
): Dataset<T> {
  checkOptionNames(options, ['cwd']);
  const cwd = checkCwd(options.cwd);
  const { top, functions } = lower(decodeGraph(graph));
  const [result] = compile(top, topSite(top, functions, cwd))([]);
  return Dataset.wrap(finish(result as Handle, top.steps[top.results[0]]));
}

/** The functions of top-level nodes are kernels, which take all that they need as arguments. */
function topSite(top: Routine, functions: Functions, cwd: string): Site {
  const bind: Site['bind'] = ({ callee, inputs, components }, values, yields) => {
    const routine = functions[callee!];
    const captured = values.map((value, i) => {
      const type = typeAt(top, inputs[1 + i]);
      if (type === 'resource') return null;
      if (type !== 'dataset') return toTensor(value as Value, type);
      const slice = sliceOf(top, inputs[1 + i]);
      return { routine: slice, functions: calledBy(slice, functions), inputs: [] };
    });
    const mayRead = routine.parameters.includes('dataset') || holdsReader(routine, functions);
    return callFunction.with({
      version: ROUTINE_VERSION,
      routine,
      functions: calledBy(routine, functions),
      captured,
      yields,
      ...(yields === 'dataset' && { components }),
      ...(mayRead && { cwd }),
    });
  };
  return { cwd, functions, isInner: false, bind };
}

/** No operator knows the spec of what inner datasets yield, but the graph does. */
function finish({ node, components }: Handle, { name, shapes }: Step): Node {
  const types = within(name, () => tensorTypes(components));
  const spec = declaredSpec(types, shapes);
  const isNews = leavesOf(spec).length > leavesOf(node.spec).length;
  return imported(node, { name: 'fromGraphDef', ...(isNews && { spec }) });
}
