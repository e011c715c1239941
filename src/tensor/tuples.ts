import { plainDType } from './dtypes.ts';
import { isTensorSpec, mapParts, type ElementSpec, type TensorSpec } from './spec.ts';

function couldBeRowsOfOneTensor(a: TensorSpec, b: TensorSpec): boolean {
  return (
    a.dtype !== 'bytes' &&
    plainDType(a.dtype) === plainDType(b.dtype) &&
    a.shape.length === b.shape.length &&
    a.shape.every((size, axis) => size === null || size === (b.shape[axis] ?? size))
  );
}

/**
 * The spec as batching sees it, which takes an array of plain scalars of one type for a vector.
 * A spec does not tell a tensor from nested lists, so a tuple of like parts may be either.
 */
export function withTuplesAsBatched(spec: ElementSpec): ElementSpec {
  if (spec === undefined || isTensorSpec(spec)) return spec;
  const mapped = mapParts(spec, withTuplesAsBatched);
  if (!Array.isArray(mapped)) return mapped;
  const known = (mapped as ElementSpec[]).filter((part) => part !== undefined);
  const leaves = known.filter(isTensorSpec);
  const [first] = leaves;
  if (
    leaves.length < known.length ||
    !leaves.every((leaf) => couldBeRowsOfOneTensor(first, leaf))
  ) {
    return mapped;
  }
  if (leaves.length < mapped.length || first?.shape.length !== 0) return undefined;
  const isUniform = leaves.every(({ dtype }) => dtype === first.dtype);
  return { dtype: isUniform ? first.dtype : plainDType(first.dtype), shape: [leaves.length] };
}

/** The spec with every tuple unknown. */
export function withoutTuples(spec: ElementSpec): ElementSpec {
  if (spec === undefined || isTensorSpec(spec)) return spec;
  return Array.isArray(spec) ? undefined : mapParts(spec, withoutTuples);
}
