import { invalidArgument } from '../../errors.ts';
import type { DType } from '../../tensor/dtypes.ts';
import type { Tensor } from '../../tensor/tensor.ts';

// Routines are kernels' arguments, so serialized pipelines store them and checkpoints digest them.
// Any change to their form needs a new version.
export const ROUTINE_VERSION = 1;

/** A `tf.string` is bytes. */
export type TensorType = Exclude<DType, 'string'>;
export type ValueType = TensorType | 'dataset' | 'resource';

/** `null` stands for an unknown rank, or an unknown dimension. */
export type Shape = readonly (number | null)[] | null;

/** A node that has been checked, with only the attrs that affect its value. */
export interface Step {
  readonly name: string;
  readonly op: string;
  /** Slots of its routine. */
  readonly inputs: readonly number[];
  readonly type: ValueType;
  readonly value?: Tensor;
  /** The number of its function. */
  readonly callee?: number;
  /** What the graph declares of a dataset's elements. */
  readonly components?: readonly ValueType[];
  readonly shapes?: readonly Shape[];
  readonly flags?: Readonly<Record<string, boolean>>;
}

/** A function, or the top level of a graph. Its slots hold the parameters, then each step's value. */
export interface Routine {
  readonly parameters: readonly ValueType[];
  readonly steps: readonly Step[];
  readonly results: readonly number[];
}

/** Functions go by number, since their names differ from one export of a pipeline to the next. */
export type Functions = Readonly<Record<number, Routine>>;

export function typeAt({ parameters, steps }: Omit<Routine, 'results'>, slot: number): ValueType {
  return slot < parameters.length ? parameters[slot] : steps[slot - parameters.length].type;
}

export function checkSameTypes(
  what: string,
  found: readonly ValueType[],
  wanted: readonly ValueType[],
): void {
  if (found.length === wanted.length && found.every((type, i) => type === wanted[i])) return;
  throw invalidArgument(`${what} (${found.join(', ')}), where (${wanted.join(', ')}) is expected.`);
}

export const isReader = (op: string): boolean =>
  op === 'TextLineDataset' || op === 'TFRecordDataset';

/** The functions that a routine calls, and those that they call. */
export function calledBy(routine: Routine, functions: Functions): Functions {
  const called: Record<number, Routine> = {};
  const pending = [routine];
  for (const { steps } of pending) {
    for (const { callee } of steps) {
      if (callee !== undefined && !(callee in called)) {
        pending.push((called[callee] = functions[callee]));
      }
    }
  }
  return called;
}

export function holdsReader(routine: Routine, functions: Functions): boolean {
  const routines = [routine, ...Object.values(calledBy(routine, functions))];
  return routines.some(({ steps }) => steps.some(({ op }) => isReader(op)));
}

/** The routine that computes one slot of another, and nothing else. */
export function sliceOf({ parameters, steps }: Routine, result: number): Routine {
  const first = parameters.length;
  const needed = new Set([result]);
  for (const slot of needed)
    for (const input of steps[slot - first]?.inputs ?? []) needed.add(input);
  const kept = [...needed].filter((slot) => slot >= first).toSorted((a, b) => a - b);
  const moves = new Map(kept.map((slot, place) => [slot, first + place]));
  const move = (slot: number): number => moves.get(slot) ?? slot;
  return {
    parameters,
    steps: kept
      .map((slot) => steps[slot - first])
      .map((s) => ({ ...s, inputs: s.inputs.map(move) })),
    results: [move(result)],
  };
}
