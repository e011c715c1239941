import { invalidArgument, MillraceError } from '../../errors.ts';
import type { ElementFunction } from '../../graph/functions.ts';
import type { Node } from '../../graph/operator.ts';
import { formatShape } from '../../tensor/nested.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import { isTensor } from '../../tensor/tensor.ts';
import type { Value } from '../math/values.ts';
import type { Functions, Step, TensorType, ValueType } from '../program/routine.ts';

/** A dataset as a value in a graph. */
export class Handle {
  readonly node: Node;
  readonly components: readonly ValueType[];
  /** Its elements come from files, through any number of steps. */
  readonly readsFiles: boolean;

  constructor(node: Node, components: readonly ValueType[], readsFiles = false) {
    this.readsFiles = readsFiles;
    this.node = node;
    this.components = components;
  }
}

/** What a slot holds. A resource is null. */
export type Slot = Value | Handle | null;

/** What a dataset op makes of its function's results. */
export type Yields = 'element' | 'verdict' | 'dataset';

/** Where datasets are being built: at the top level, or in a function on any thread. */
export interface Site {
  readonly cwd: string;
  readonly functions: Functions;
  /** Inner datasets stay on their thread, and are neither stored nor divided among hosts. */
  readonly isInner: boolean;
  /** The step's function of an element. The step's inputs after its first are `captured`. */
  bind(step: Step, captured: readonly Slot[], yields: Yields): ElementFunction;
}

/** Builds a step's dataset from the values that it reads, which have the types of its signature. */
export type DatasetOp = (inputs: readonly Slot[], step: Step, site: Site) => Handle;

/** The one component, or a record of them keyed 0, 1 and so on. */
export function elementOf<T>(parts: readonly T[]): T | Record<number, T> {
  if (parts.length === 1) return parts[0];
  const record: Record<number, T> = {};
  for (let i = 0; i < parts.length; i++) record[i] = parts[i];
  return record;
}

export function partsOf<T>(element: unknown, count: number): T[] {
  return count === 1 ? [element as T] : Object.values(element as Record<number, T>);
}

export function declaredSpec(types: readonly ValueType[], shapes: Step['shapes']): ElementSpec {
  const specs = types.map((dtype, i) => {
    const shape = shapes?.[i];
    return shape && dtype !== 'dataset' && dtype !== 'resource' ? { dtype, shape } : undefined;
  });
  return elementOf(specs);
}

export function tensorTypes(components: readonly ValueType[]): readonly TensorType[] {
  if (components.length === 0) throw invalidArgument('its elements have no components.');
  const odd = components.find((type) => type === 'dataset' || type === 'resource');
  if (odd === undefined) return components as readonly TensorType[];
  throw new MillraceError('ERR_UNSUPPORTED', `elements that hold a ${odd} are not supported here.`);
}

export function scalar<T extends Value = bigint>(name: string, value: Slot): T {
  if (!isTensor(value)) return value as T;
  throw invalidArgument(`${name} must be a scalar, but has the shape ${formatShape(value.shape)}.`);
}

/** No dataset reaches 2^53 elements, so a larger number means the same as that. */
export function wholeNumber(name: string, value: Slot): number {
  return Math.min(Number(scalar(name, value)), Number.MAX_SAFE_INTEGER);
}
