import { invalidArgument, show } from '../errors.ts';
import { checkDType, dtypeOfScalar, isPacked, type DType } from './dtypes.ts';
import { mapLeaves, type ElementSpec } from './spec.ts';
import { isRecord, mapFields } from './structure.ts';
import { withTuplesAsBatched } from './tuples.ts';

/** One setting for every leaf, or settings by field that mirror the element. */
export type ByField<T> = T | readonly ByField<T>[] | { readonly [field: string]: ByField<T> };

export type PadValue = number | bigint | boolean | string | Uint8Array;
/** A vector's length, or a size for each dimension. `null` pads to the longest in the batch. */
export type PadSize = number | null | readonly (number | null)[];

export interface Padding {
  readonly padValue?: ByField<PadValue> | undefined;
  readonly padTo?: ByField<PadSize> | undefined;
}

/** How a list of elements becomes one batch. Plain data, so that any thread can apply it. */
export interface Collation {
  readonly dtypes?: ByField<DType> | undefined;
  readonly spec?: ElementSpec;
  readonly padding?: Padding | undefined;
}

const isByField = (setting: unknown): setting is Readonly<Record<string, unknown>> =>
  isRecord(setting) || Array.isArray(setting);

/** What a setting says for one field. A single value holds for all of them. */
export function settingFor<T>(setting: T | undefined, key: string | number): T | undefined {
  if (!isByField(setting) || (Array.isArray(setting) && typeof key === 'string')) return setting;
  return Object.hasOwn(setting, key) ? (setting[key] as T) : undefined;
}

/** The dtype asked for a leaf. One numeric dtype for a whole record passes over its text and flags. */
export function dtypeFor(
  dtypes: ByField<DType> | undefined,
  keys: readonly (string | number)[],
  found: DType | undefined,
): DType | undefined {
  let setting = dtypes;
  for (const key of keys) {
    if (typeof setting === 'string') {
      return found === undefined || (isPacked(found) && found !== 'bool') ? setting : undefined;
    }
    setting = settingFor(setting, key);
  }
  if (setting === undefined || typeof setting === 'string') return setting;
  throw invalidArgument(`dtypes goes by field, ${show(setting)}, where the element has no fields.`);
}

/** The size that each dimension of a leaf is padded to, or null for the longest. */
export function padSizesFor(
  { padTo }: Padding,
  keys: readonly (string | number)[],
  rank: number,
): (number | null)[] {
  const setting = keys.reduce(settingFor, padTo);
  if (isRecord(setting)) {
    throw invalidArgument(
      `padTo goes by field, ${show(setting)}, where the element has no fields.`,
    );
  }
  const sizes = (Array.isArray(setting) ? setting : [setting]) as unknown[];
  return Array.from({ length: rank }, (_, i) => (typeof sizes[i] === 'number' ? sizes[i] : null));
}

/** The spec of the batches. `size` is null unless all of them are full. */
export function collatedSpec(
  { spec, dtypes, padding }: Collation,
  size: number | null,
): ElementSpec {
  return mapLeaves(withTuplesAsBatched(spec), ({ dtype, shape }, keys) => {
    const padded = padding && padSizesFor(padding, keys, shape.length);
    return {
      dtype: dtypeFor(dtypes, keys, dtype) ?? dtype,
      shape: [size, ...shape.map((length, i) => padded?.[i] ?? length)],
    };
  });
}

/** Copies the setting, since a dataset is immutable and the caller's object is not. */
function checkEach<T>(setting: T, check: (leaf: unknown) => unknown): T {
  if (Array.isArray(setting)) return setting.map((part: unknown) => checkEach(part, check)) as T;
  if (isRecord(setting)) return mapFields(setting, (part) => checkEach(part, check)) as T;
  if (setting !== undefined) check(setting);
  return setting;
}

export function checkDTypes(dtypes: ByField<DType> | undefined): ByField<DType> | undefined {
  return checkEach(dtypes, checkDType);
}

export function checkPadding({ padValue, padTo }: Padding): Padding {
  return {
    padValue: checkEach(padValue, (value) => {
      if (dtypeOfScalar(value) !== undefined) return;
      throw invalidArgument(`padValue is a scalar, or one by field, but got ${show(value)}.`);
    }),
    padTo: checkEach(padTo, (size) => {
      if (size === null || (Number.isInteger(size) && (size as number) >= 0)) return;
      throw invalidArgument(`padTo takes whole numbers or null, but got ${show(size)}.`);
    }),
  };
}
