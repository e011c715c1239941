import { isTensor } from '../../tensor/tensor.ts';
import type { Step, TensorType } from '../program/routine.ts';
import { arithmetic } from './arithmetic.ts';
import { broadcast, broadcastShape, type EntryFunction } from './broadcast.ts';
import { cast } from './cast.ts';
import { reshape } from './reshape.ts';
import { toTensor, type Value } from './values.ts';

/** Computes a step from its routine's slots. */
export type TensorOp = (slots: readonly Value[]) => Value;

const select: EntryFunction = (condition: boolean, yes, no) => (condition ? yes : no);

/** `types` are those of the step's inputs. */
export function tensorOp(step: Step, types: readonly TensorType[]): TensorOp {
  const { op, inputs, flags } = step;
  const type = step.type as TensorType;
  const [i, j] = inputs;
  if (op === 'Reshape') return (slots) => reshape(slots[i], type, toTensor(slots[j], types[1]));
  if (op === 'SelectV2') return entryByEntry(select, type, inputs);
  if (op === 'Cast') return entryByEntry(cast(types[0], type, flags!.Truncate), type, inputs);
  const compute = entryByEntry(arithmetic(op, types[0]), type, inputs);
  if (flags?.incompatible_shape_error !== false) return compute;
  return (slots) =>
    isTensor(slots[i]) && broadcastShape([slots[i], slots[j]]) === undefined
      ? op === 'NotEqual'
      : compute(slots);
}

function entryByEntry(
  compute: EntryFunction,
  type: TensorType,
  inputs: readonly number[],
): TensorOp {
  const [i, j = i, k = i] = inputs;
  return (slots) => {
    const a = slots[i];
    const b = slots[j];
    const c = slots[k];
    if (!isTensor(a) && !isTensor(b) && !isTensor(c)) {
      return compute(a as never, b as never, c as never) as Value;
    }
    return broadcast(compute, type, [a, b, c].slice(0, inputs.length));
  };
}
