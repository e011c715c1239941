import { ARRAY_CLASSES, dtypeOfArray, isPacked, type TypedArray } from '../../../tensor/dtypes.ts';
import { sizeOf } from '../../../tensor/nested.ts';
import { commonSpec, isTensorSpec, type ElementSpec } from '../../../tensor/spec.ts';
import type { TensorSpec } from '../../../tensor/spec.ts';
import { isTensor, Tensor } from '../../../tensor/tensor.ts';
import { itemOf, type Levels, type Position } from './fields.ts';

/** All that one field holds in a row group. */
export interface Slots extends Levels, Position {
  /** One for each slot that is defined all the way. */
  readonly values: ArrayLike<unknown>;
  readonly spec: ElementSpec;
}

type List = readonly unknown[] | TypedArray | Tensor;

/** The row of the value at `index`, or 0 if there is none. */
export function rowOfValue({ definitions, repetitions, definition }: Slots, index: number): number {
  for (let slot = 0, row = -1, seen = 0; slot < definitions.length; slot++) {
    if (repetitions[slot] === 0) row++;
    if (definitions[slot] === definition && seen++ === index) return row;
  }
  return 0;
}

/** The slots of the items, for a field whose values are all lists. */
export function itemSlots(parent: Slots): Slots {
  const lists = parent.values as readonly List[];
  const dense = denseSpec(lists);
  const position = itemOf(parent);
  const spec = itemSpec(dense ?? parent.spec);
  const levels = itemLevels(parent, lists.map(lengthOf));
  if (dense?.shape.length === 1 && isPacked(dense.dtype)) {
    const values = new ARRAY_CLASSES[dense.dtype](lists.reduce((n, list) => n + lengthOf(list), 0));
    let offset = 0;
    for (const list of lists) {
      (values as Uint8Array).set((isTensor(list) ? list.data : list) as Uint8Array, offset);
      offset += lengthOf(list);
    }
    return { ...position, ...levels, values, spec };
  }
  const values: unknown[] = [];
  let slot = 0;
  for (const list of lists) {
    for (const item of itemsOf(list)) {
      while (levels.definitions[slot] !== position.definition) slot++;
      if (item === null || item === undefined) levels.definitions[slot]--;
      else values.push(item);
      slot++;
    }
  }
  return { ...position, ...levels, values, spec };
}

/** The levels of the items, as if none were null. */
function itemLevels(parent: Slots, lengths: readonly number[]): Levels {
  const { definition, repetition } = itemOf(parent);
  const added = lengths.reduce((sum, length) => sum + Math.max(0, length - 1), 0);
  const definitions = new Uint8Array(parent.definitions.length + added).fill(definition);
  const repetitions = new Uint8Array(definitions.length).fill(repetition);
  for (let from = 0, to = 0, list = 0; to < definitions.length; from++) {
    const length = parent.definitions[from] === parent.definition ? lengths[list++] : 0;
    repetitions[to] = parent.repetitions[from];
    if (length === 0) definitions[to] = parent.definitions[from];
    to += Math.max(1, length);
  }
  return { definitions, repetitions };
}

function lengthOf(list: List): number {
  return isTensor(list) ? list.shape[0] : list.length;
}

/** The dtype and rank that the lists share, if all but empty arrays are tensors or typed arrays. */
function denseSpec(lists: readonly List[]): TensorSpec | undefined {
  let spec: TensorSpec | undefined;
  for (const list of lists) {
    if (Array.isArray(list) && list.length === 0) continue;
    const dtype = isTensor(list) ? list.dtype : dtypeOfArray(list);
    if (dtype === undefined) return undefined;
    const shape = isTensor(list) ? list.shape : [null];
    spec ??= { dtype, shape };
    if (dtype !== spec.dtype || shape.length !== spec.shape.length) return undefined;
  }
  return spec;
}

function itemSpec(spec: ElementSpec): ElementSpec {
  if (isTensorSpec(spec)) return { dtype: spec.dtype, shape: spec.shape.slice(1) };
  if (!Array.isArray(spec)) return undefined;
  const parts: readonly ElementSpec[] = spec;
  return parts.reduce((common, part) => commonSpec(common, part), parts[0]);
}

/** The items of a tensor or a typed array are tensors too, even scalars, so they keep their dtype. */
function itemsOf(list: List): readonly unknown[] {
  if (Array.isArray(list)) return list;
  const { dtype, data, shape } = isTensor(list) ? list : Tensor.from(list as TypedArray);
  const itemShape = shape.slice(1);
  const size = sizeOf(itemShape);
  return Array.from({ length: shape[0] }, (_, item) => {
    const [start, end] = [item * size, (item + 1) * size];
    const part = Array.isArray(data) ? data.slice(start, end) : data.subarray(start, end);
    return new Tensor(dtype, part, itemShape);
  });
}
