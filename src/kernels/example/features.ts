import { invalidArgument, show } from '../../errors.ts';
import { checkOptionNames, integer, oneOf } from '../../graph/params.ts';
import { storeValues } from '../../tensor/convert.ts';
import type { DType } from '../../tensor/dtypes.ts';
import { formatShape, sizeOf } from '../../tensor/nested.ts';
import { isRecord, mapFields } from '../../tensor/structure.ts';
import { allocateData, Tensor, type Nested } from '../../tensor/tensor.ts';
import { flattenField } from './encode.ts';

interface DefaultValues {
  float32: Nested<number> | Float32Array;
  int64: Nested<number> | Nested<bigint> | BigInt64Array;
  bytes: Nested<Uint8Array> | Nested<string>;
  string: Nested<string>;
}

export type FeatureDType = keyof DefaultValues;

/** How one feature is read. */
export type Feature = {
  [D in FeatureDType]: {
    readonly dtype: D;
    /** `[]` for one value. Without a shape, the feature may have any length. */
    readonly shape?: readonly number[] | undefined;
    /** Stands in for an absent feature, but not for an empty list. One value fills the shape. */
    readonly default?: DefaultValues[D] | Tensor<D> | undefined;
  };
}[FeatureDType];

export type Features = Readonly<Record<string, Feature>>;

export interface CheckedFeature {
  readonly dtype: FeatureDType;
  readonly shape: readonly number[] | undefined;
  /** Flat, and with all the values that the shape holds. */
  readonly default: Tensor | undefined;
}

export type CheckedFeatures = Readonly<Record<string, CheckedFeature>>;

const DTYPES = ['float32', 'int64', 'bytes', 'string'] as const;

export function checkFeatures(features: Features, option = 'features'): CheckedFeatures {
  if (isRecord(features)) return mapFields(features, checkFeature);
  throw invalidArgument(
    `${option} must map names to { dtype, shape, default }, but got ${show(features)}.`,
  );
}

function checkFeature(feature: Feature, name: string): CheckedFeature {
  if (!isRecord(feature)) {
    throw invalidArgument(
      `The feature "${name}" must be { dtype, shape, default }, but is ${show(feature)}.`,
    );
  }
  checkOptionNames(feature, ['dtype', 'shape', 'default']);
  const dtype = oneOf(`The dtype of "${name}"`, feature.dtype, DTYPES);
  const shape = feature.shape === undefined ? undefined : checkShape(feature.shape, name);
  if (feature.default === undefined) return { dtype, shape, default: undefined };
  return { dtype, shape, default: checkDefault(feature.default, dtype, shape, name) };
}

function checkShape(shape: unknown, name: string): number[] {
  if (!Array.isArray(shape) || shape.includes(null) || shape.includes(-1)) {
    throw invalidArgument(
      `The shape of "${name}" must be a list of sizes, but is ${show(shape)}. ` +
        'Write [] for one value, or leave it out if the length varies.',
    );
  }
  return Array.from(shape, (size) => integer(`Each size in the shape of "${name}"`, size, 0));
}

function checkDefault(
  given: unknown,
  dtype: FeatureDType,
  shape: readonly number[] | undefined,
  name: string,
): Tensor {
  const flat = flattenField(`${name}.default`, given);
  const size = shape === undefined ? flat.values.length : sizeOf(shape);
  const isScalar = flat.shape.length === 0;
  if (!isScalar && flat.values.length !== size) {
    throw invalidArgument(
      `The default of "${name}" has ${flat.values.length} values, ` +
        `but the shape ${formatShape(shape!)} holds ${size}.`,
    );
  }
  const values = Array.from({ length: size }, (_, i) => {
    const value = flat.values[isScalar ? 0 : i];
    return dtype === 'bytes' && typeof value === 'string' ? Buffer.from(value) : value;
  });
  const data = allocateData(dtype, size);
  storeValues(dtype, data, 0, values, () => `the default of "${name}"`);
  return new Tensor<DType>(dtype, data);
}
