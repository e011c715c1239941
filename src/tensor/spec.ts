import { invalidArgument, show } from '../errors.ts';
import { checkDType, dtypeOfScalar, type DType } from './dtypes.ts';
import { asLeaf } from './leaf.ts';
import { formatShape } from './nested.ts';
import {
  describePath,
  extendPath,
  isListOf,
  isRecord,
  mapFields,
  type FieldPath,
} from './structure.ts';

export interface TensorSpec {
  readonly dtype: DType;
  /** `null` stands for a dimension that may differ between elements. */
  readonly shape: readonly (number | null)[];
}

/** Mirrors an element, with a `TensorSpec` at each leaf. It is undefined where it is not known. */
export type ElementSpec =
  | TensorSpec
  | undefined
  | readonly ElementSpec[]
  | { readonly [field: string]: ElementSpec };

type SpecFields = Readonly<Record<string, ElementSpec>>;

const MAX_DEPTH = 32;

export function isTensorSpec(spec: ElementSpec): spec is TensorSpec {
  return typeof (spec as TensorSpec | undefined)?.dtype === 'string';
}

export const scalarSpec = (dtype: DType): TensorSpec => ({ dtype, shape: [] });

/** The spec of one field or tuple item. */
export function partOf(spec: ElementSpec, key: string | number): ElementSpec {
  if (spec === undefined || isTensorSpec(spec) || !Object.hasOwn(spec, key)) return undefined;
  return (spec as SpecFields)[key];
}

export function mapParts(
  spec: ElementSpec,
  transform: (part: ElementSpec, key: string | number) => ElementSpec,
): ElementSpec {
  return Array.isArray(spec) ? spec.map(transform) : mapFields(spec as SpecFields, transform);
}

export function mapLeaves(
  spec: ElementSpec,
  transform: (leaf: TensorSpec, keys: readonly (string | number)[]) => ElementSpec,
  keys: readonly (string | number)[] = [],
): ElementSpec {
  if (spec === undefined) return undefined;
  if (isTensorSpec(spec)) return transform(spec, keys);
  return mapParts(spec, (part, key) => mapLeaves(part, transform, [...keys, key]));
}

export function leavesOf(spec: ElementSpec): TensorSpec[] {
  if (spec === undefined) return [];
  return isTensorSpec(spec) ? [spec] : Object.values(spec).flatMap(leavesOf);
}

export function specOf(value: unknown, ancestors: readonly unknown[] = []): ElementSpec {
  const leaf = asLeaf(value);
  if (typeof leaf === 'object') return leaf.dtype && { dtype: leaf.dtype, shape: leaf.shape };
  if (leaf === 'ragged' || ancestors.length === MAX_DEPTH || ancestors.includes(value))
    return undefined;
  const specOfPart = (part: unknown): ElementSpec => specOf(part, [...ancestors, value]);
  if (Array.isArray(value)) return value.map(specOfPart);
  return isRecord(value) ? mapFields(value, specOfPart) : undefined;
}

/** The narrowest spec that holds for all of `values`. */
export function specOfAll(values: readonly unknown[]): ElementSpec {
  let spec = specOf(values[0]);
  for (let i = 1; i < values.length && spec !== undefined; i++) {
    if (!isScalarLike(spec, values[i])) spec = commonSpec(spec, specOf(values[i]));
  }
  return spec;
}

/** A quick test for the usual element, a scalar or a record of them, which allocates no spec. */
function isScalarLike(spec: ElementSpec, value: unknown): boolean {
  if (spec === undefined) return true;
  if (isTensorSpec(spec)) return spec.shape.length === 0 && dtypeOfScalar(value) === spec.dtype;
  if (Array.isArray(spec) || !isRecord(value)) return false;
  const keys = Object.keys(value);
  return (
    keys.length === Object.keys(spec).length &&
    keys.every((key) => Object.hasOwn(spec, key) && isScalarLike(partOf(spec, key), value[key]))
  );
}

/** The narrowest spec that covers both. Where they cannot be one, `onConflict` is told. */
export function commonSpec(
  a: ElementSpec,
  b: ElementSpec,
  onConflict?: (a: ElementSpec, b: ElementSpec, path: FieldPath) => void,
  path: FieldPath = '',
): ElementSpec {
  if (a === undefined || b === undefined) return undefined;
  if (isTensorSpec(a) && isTensorSpec(b) && a.dtype === b.dtype) {
    if (a.shape.length !== b.shape.length) return undefined;
    return { dtype: a.dtype, shape: a.shape.map((size, i) => (size === b.shape[i] ? size : null)) };
  }
  if (isTensorSpec(a) || isTensorSpec(b) || !haveSameParts(a, b)) {
    onConflict?.(a, b, path);
    return undefined;
  }
  return mapParts(a, (part, key) =>
    commonSpec(part, partOf(b, key), onConflict, extendPath(path, key)),
  );
}

function haveSameParts(a: object, b: object): boolean {
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key))
  );
}

export function formatSpec(spec: ElementSpec): string {
  if (spec === undefined) return 'unknown';
  if (isTensorSpec(spec))
    return spec.dtype + (spec.shape.length > 0 ? formatShape(spec.shape) : '');
  if (Array.isArray(spec)) return `[${spec.map(formatSpec).join(', ')}]`;
  const fields = Object.entries(spec).map(([key, part]) => `${key}: ${formatSpec(part)}`);
  return `{ ${fields.join(', ')} }`;
}

/** Validates and copies a spec that a user declared. */
export function checkSpec(spec: unknown, path: FieldPath = ''): ElementSpec {
  if (spec === undefined) return undefined;
  if (isRecord(spec) && typeof spec.dtype === 'string' && isShape(spec.shape)) {
    return { dtype: checkDType(spec.dtype), shape: [...spec.shape] };
  }
  if (Array.isArray(spec) || (isRecord(spec) && typeof spec.dtype !== 'string')) {
    return mapParts(spec as ElementSpec, (part, key) => checkSpec(part, extendPath(path, key)));
  }
  throw invalidArgument(
    `A spec has { dtype, shape } at each leaf, but ${describePath(path, 'it')} is ${show(spec)}.`,
  );
}

function isShape(shape: unknown): shape is (number | null)[] {
  return isListOf(
    shape,
    (size) => size === null || (Number.isInteger(size) && (size as number) >= 0),
  );
}
