import { MillraceError, show } from '../errors.ts';
import type { Context } from '../graph/context.ts';
import { asDataset } from '../graph/node.ts';
import { kernel } from '../kernels/kernel.ts';
import { isTensor, type Tensor } from '../tensor/tensor.ts';
import {
  elementOf,
  type Handle,
  partsOf,
  scalar,
  type Site,
  type Slot,
  type Yields,
} from './datasets/handle.ts';
import { compile, type Evaluator } from './evaluate.ts';
import { toValue, type Value } from './math/values.ts';
import {
  checkSameTypes,
  ROUTINE_VERSION,
  sliceOf,
  typeAt,
  type Functions,
  type Routine,
  type ValueType,
} from './program/routine.ts';

/** A dataset as plain data, which any thread can build: the routine's result for these inputs. */
export interface Recipe {
  readonly routine: Routine;
  readonly functions: Functions;
  readonly inputs: readonly Portable[];
}

type Portable = Value | Recipe | null;

/** A library function as a top-level node calls it. */
export interface FunctionCall {
  readonly version: number;
  readonly routine: Routine;
  readonly functions: Functions;
  readonly captured: readonly (Tensor | Recipe | null)[];
  readonly yields: Yields;
  /** What the dataset that it returns must yield. */
  readonly components?: readonly ValueType[];
  /** Left out unless it can matter, since checkpoints digest it. */
  readonly cwd?: string;
}

type Call = (element: unknown) => unknown;

/** What the operator gets for a function's results. */
function finisher(yields: Yields, components: readonly ValueType[] = []) {
  return (results: Slot[]): unknown => {
    if (yields === 'element') return elementOf(results);
    if (yields === 'verdict') return scalar<boolean>("the predicate's result", results[0]);
    const inner = results[0] as Handle;
    checkSameTypes('the inner dataset yields', inner.components, components);
    return asDataset(inner.node);
  };
}

/** An inner dataset's functions are closures: it stays on one thread, and captures anew each time. */
function innerSite(functions: Functions, cwd: string): Site {
  const compiled = new Map<number, Evaluator>();
  const site: Site = {
    cwd,
    functions,
    isInner: true,
    bind({ callee, components }, captured, yields) {
      const routine = functions[callee!];
      const evaluate = compiled.get(callee!) ?? compile(routine, site);
      compiled.set(callee!, evaluate);
      const count = routine.parameters.length - captured.length;
      const finish = finisher(yields, components);
      return (element) => finish(evaluate(partsOf<Slot>(element, count).concat(captured)));
    },
  };
  return site;
}

/** Builds the datasets among a routine's arguments. */
function toSlots({ parameters }: Routine, inputs: readonly Portable[], cwd: string): Slot[] {
  return inputs.map((input, i) => {
    if (parameters[i] !== 'dataset') return input as Slot;
    const recipe = input as Recipe;
    const evaluate = compile(recipe.routine, innerSite(recipe.functions, cwd));
    return evaluate(toSlots(recipe.routine, recipe.inputs, cwd))[0];
  });
}

function prepareCall(call: FunctionCall): Call {
  const { version, routine, functions, yields, components, cwd = '.' } = call;
  if (version !== ROUTINE_VERSION) {
    const message = `The imported function has format version ${show(version)}. Upgrade millrace.`;
    throw new MillraceError('ERR_UNSUPPORTED', message);
  }
  const captured = call.captured.map((value) => (isTensor(value) ? toValue(value) : value));
  const count = routine.parameters.length - captured.length;
  const evaluate = compile(routine, innerSite(functions, cwd));
  const finish = finisher(yields, components);
  const takesDatasets = routine.parameters.includes('dataset');
  // Datasets that a map returns go on to other threads.
  const slices = routine.results.map((slot) =>
    yields === 'element' && typeAt(routine, slot) === 'dataset'
      ? sliceOf(routine, slot)
      : undefined,
  );
  return (element) => {
    const inputs = partsOf<Portable>(element, count);
    for (const value of captured) inputs.push(value);
    const results = evaluate(takesDatasets ? toSlots(routine, inputs, cwd) : (inputs as Slot[]));
    for (let i = 0; i < slices.length; i++) {
      if (slices[i]) (results as unknown[])[i] = { routine: slices[i], functions, inputs };
    }
    return finish(results);
  };
}

/** Checkpoints hold this export's name. */
export const callFunction = kernel(
  import.meta.url,
  (element: unknown, { state }: Context<FunctionCall, Call>) => state(element),
  { setup: prepareCall },
);
