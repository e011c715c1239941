import { MillraceError } from '../errors.ts';
import { buildDataset } from './datasets/dataset-ops.ts';
import type { Site, Slot } from './datasets/handle.ts';
import { tensorOp } from './math/tensor-ops.ts';
import { toValue } from './math/values.ts';
import { typeAt, type Routine, type Step, type TensorType } from './program/routine.ts';

/** Gives a routine's results for its arguments. */
export type Evaluator = (inputs: readonly Slot[]) => Slot[];

interface Instruction {
  readonly slot: number;
  readonly name: string;
  readonly run: (slots: readonly Slot[]) => Slot;
}

/** Chooses each step's code once, so that a call only runs down a list. */
export function compile(routine: Routine, site: Site): Evaluator {
  const { parameters, steps, results } = routine;
  const initial: Slot[] = parameters.map(() => null);
  const instructions: Instruction[] = [];
  for (const step of steps) {
    const slot = initial.push(step.value ? toValue(step.value) : null) - 1;
    if (step.op === 'Const' || step.type === 'resource') continue;
    instructions.push({ slot, name: step.name, run: codeOf(step, routine, site) });
  }
  return (inputs) => {
    const slots = initial.slice();
    for (let i = 0; i < inputs.length; i++) slots[i] = inputs[i];
    let at = 0;
    try {
      for (; at < instructions.length; at++) {
        const { slot, run } = instructions[at];
        slots[slot] = run(slots);
      }
    } catch (error) {
      if (!(error instanceof MillraceError) || error.node !== undefined) throw error;
      const node = instructions[at].name;
      throw new MillraceError(error.code, `${node}: ${error.message}`, { node });
    }
    return results.map((slot) => slots[slot]);
  };
}

function codeOf(step: Step, routine: Routine, site: Site): Instruction['run'] {
  const { inputs, type } = step;
  if (type === 'dataset') {
    const read = (slots: readonly Slot[]): Slot[] => inputs.map((slot) => slots[slot]);
    return (slots) => buildDataset(read(slots), step, site);
  }
  const types = inputs.map((slot) => typeAt(routine, slot) as TensorType);
  return tensorOp(step, types) as Instruction['run'];
}
