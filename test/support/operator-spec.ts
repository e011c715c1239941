import { Tensor, type ElementSpec, type TensorSpec } from '../../src/index.ts';
import { dtypeOfArray } from '../../src/tensor/dtypes.ts';
import { isTensorSpec } from '../../src/tensor/spec.ts';

function isScalarOf(value: unknown, { dtype }: TensorSpec): boolean {
  if (dtype === 'bytes') return value instanceof Uint8Array;
  if (dtype === 'string') return typeof value === 'string';
  if (dtype === 'bool') return typeof value === 'boolean';
  if (dtype.startsWith('float')) return typeof value === 'number';
  return Number.isInteger(value) || (dtype.endsWith('64') && typeof value === 'bigint');
}

const fits = (shape: readonly number[], spec: TensorSpec) =>
  shape.length === spec.shape.length && shape.every((size, i) => size === (spec.shape[i] ?? size));

/** A list has a tensor's spec only if it holds plain scalars, since any other is batched as a tuple. */
function isListOf(value: unknown, spec: TensorSpec): boolean {
  if (spec.shape.length === 0) return isScalarOf(value, spec);
  const [length, ...shape] = spec.shape;
  return (
    Array.isArray(value) &&
    value.length === (length ?? value.length) &&
    value.every((item) => isListOf(item, { ...spec, shape }))
  );
}

export function conforms(value: unknown, spec: ElementSpec): boolean {
  if (spec === undefined) return true;
  if (isTensorSpec(spec)) {
    if (value instanceof Tensor) return value.dtype === spec.dtype && fits(value.shape, spec);
    if (dtypeOfArray(value) !== spec.dtype) return isListOf(value, spec);
    return fits([(value as Float64Array).length], spec);
  }
  if (typeof value !== 'object' || value === null || value instanceof Tensor) return false;
  return (
    Array.isArray(value) === Array.isArray(spec) &&
    Object.keys(value).length === Object.keys(spec).length &&
    Object.entries(spec).every(([key, part]) => conforms(value[key as never], part))
  );
}
