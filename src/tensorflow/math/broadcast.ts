import { invalidArgument, MillraceError } from '../../errors.ts';
import type { DType } from '../../tensor/dtypes.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { allocateData, isTensor, Tensor } from '../../tensor/tensor.ts';
import type { TensorType } from '../program/routine.ts';
import { shapeOfValue, type Value } from './values.ts';

/** Computes one entry from one of each operand. In a tensor, a bool is 0 or 1. */
export type EntryFunction = (a: never, b: never, c: never) => unknown;

/** Two small operands can broadcast to any size. */
const MAX_BROADCAST_ENTRIES = 2 ** 27;

/** The shape that NumPy's rules give, or undefined if the shapes do not go together. */
export function broadcastShape(operands: readonly Value[]): number[] | undefined {
  const shapes = operands.map(shapeOfValue);
  const result = new Array<number>(Math.max(...shapes.map(({ length }) => length))).fill(1);
  for (const shape of shapes) {
    for (let i = 0, axis = result.length - shape.length; i < shape.length; i++, axis++) {
      if (result[axis] === 1) result[axis] = shape[i];
      else if (shape[i] !== 1 && shape[i] !== result[axis]) return undefined;
    }
  }
  return result;
}

function entriesOf(value: Value): ArrayLike<never> {
  const entries = isTensor(value) ? value.data : [typeof value === 'boolean' ? +value : value];
  return entries as unknown as ArrayLike<never>;
}

/** Applies a function to up to three operands, of which at least one is a `Tensor`. */
export function broadcast(compute: EntryFunction, dtype: TensorType, operands: Value[]): Tensor {
  const shape = broadcastShape(operands);
  if (shape === undefined) {
    const shapes = operands.map((operand) => formatShape(shapeOfValue(operand)));
    throw invalidArgument(`the shapes ${shapes.join(' and ')} cannot be broadcast together.`);
  }
  const size = sizeOf(shape);
  const sources = operands.map(entriesOf);
  if (size > MAX_BROADCAST_ENTRIES && sources.every(({ length }) => length < size)) {
    throw new MillraceError(
      'ERR_LIMIT',
      `broadcasting to ${formatShape(shape)} would make over ${MAX_BROADCAST_ENTRIES} entries.`,
    );
  }
  const data = allocateData(dtype, size);
  // Operands that are whole or single need no arithmetic on axes, and count as one long row.
  const isFlat = sources.every(({ length }) => length === size || length === 1);
  const walked = isFlat ? [size] : shape;
  const [first, second = first, third = first] = operands.map((operand, i) =>
    stridesOf(isFlat ? [sources[i].length] : shapeOfValue(operand), walked.length),
  );
  const [a, b = a, c = a] = sources;
  const last = walked.length - 1;
  const [stepA, stepB, stepC] = [first[last], second[last], third[last]];
  for (let at = 0; at < size;) {
    let i = offsetOf(at, walked, first);
    let j = offsetOf(at, walked, second);
    let k = offsetOf(at, walked, third);
    for (const end = at + walked[last]; at < end; at++, i += stepA, j += stepB, k += stepC) {
      data[at] = compute(a[i], b[j], c[k]) as never;
    }
  }
  return new Tensor<DType>(dtype, data, shape);
}

/** An axis that is stretched has the stride 0. */
function stridesOf(shape: readonly number[], rank: number): number[] {
  const strides = new Array<number>(rank).fill(0);
  for (let i = shape.length - 1, stride = 1; i >= 0; stride *= shape[i--]) {
    if (shape[i] !== 1) strides[rank - shape.length + i] = stride;
  }
  return strides;
}

function offsetOf(position: number, shape: readonly number[], strides: readonly number[]): number {
  let offset = 0;
  for (let axis = shape.length - 1; position > 0; axis--) {
    offset += (position % shape[axis]) * strides[axis];
    position = Math.floor(position / shape[axis]);
  }
  return offset;
}
