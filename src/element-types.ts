import type { Context } from './graph/context.ts';
import type { DType, NumericDType, Scalar, TensorData, TypedArray } from './tensor/dtypes.ts';
import type { Tensor } from './tensor/tensor.ts';

/** A closure, a `kernel` or an `inline`, synchronous or async. */
export type ElementFn<In, Out> = (element: In, context: Context) => Out | PromiseLike<Out>;

type Primitive = number | bigint | boolean | string;

/** What lies at the bottom of nested arrays. */
type Innermost<T> = T extends readonly (infer Item)[] ? Innermost<Item> : T;

type DTypeOfPrimitive<T> = T extends number
  ? NumericDType
  : T extends bigint
    ? 'int64'
    : T extends boolean
      ? 'bool'
      : 'string';

type DTypeOfArray<T> = { [D in NumericDType]: T extends TensorData[D] ? D : never }[NumericDType];

/** Asks of each kind in turn: a mixture of them would pass for a union of the kinds. */
type IsAll<T, Kind> = Kind extends unknown ? ([T] extends [Kind] ? true : never) : never;
type IsVector<T> =
  true extends IsAll<Innermost<T>, number | bigint | string>
    ? true
    : [Innermost<T>] extends [boolean]
      ? true
      : false;

/** The dtype of a value that is batched as one tensor, and `never` for a record or a tuple. */
export type DTypeOf<T> = T extends Primitive
  ? DTypeOfPrimitive<T>
  : T extends Uint8Array
    ? 'bytes'
    : T extends Uint8ClampedArray
      ? 'uint8'
      : T extends TypedArray
        ? DTypeOfArray<T>
        : T extends Tensor<infer D>
          ? D
          : IsVector<T> extends true
            ? DTypeOfPrimitive<Innermost<T>>
            : never;

/** One dtype for a whole record applies to its numeric fields only. */
type FieldDTypes<DTypes, Key, Field> = DTypes extends DType
  ? [DTypeOf<Field>] extends [NumericDType]
    ? DTypes
    : undefined
  : Key extends keyof DTypes
    ? DTypes[Key]
    : undefined;

/** What `batch` makes of elements of type `T`, given its `dtypes` option. */
export type Batch<T, DTypes = undefined> = unknown extends T
  ? unknown
  : [DTypeOf<T>] extends [never]
    ? { -readonly [Key in keyof T]: Batch<T[Key], FieldDTypes<DTypes, Key, T[Key]>> }
    : Tensor<DTypes extends DType ? DTypes : DTypeOf<T>>;

type Setting<Options, Key> = Key extends keyof Options ? Options[Key] : undefined;

type Collated<T, Collate, DTypes> = Collate extends false ? T[] : Batch<T, DTypes>;

/** The batches of an operator that was given `Options`. */
export type Batched<T, Options> = Collated<
  T,
  Setting<Options, 'collate'>,
  Setting<Options, 'dtypes'>
>;

/** Options that are inferred as a whole escape the compiler's check for misspelt names. */
export type Only<Options, Known> = Options &
  Record<string extends keyof Options ? never : Exclude<keyof Options, keyof Known>, never>;

type Tensors = Tensor | readonly Tensors[] | { readonly [field: string]: Tensors };

/** What `batch` makes of tuples. Any other array is a list of rows. */
type BatchedTuple = readonly [Tensors, ...Tensors[]];

/** A slice along the first dimension. A tensor's rank is not in its type, so its slice may be a scalar. */
export type Slice<T> = unknown extends T
  ? unknown
  : T extends Tensor<infer D>
    ? Scalar<D> | Tensor<D>
    : T extends TypedArray
      ? T[number]
      : T extends BatchedTuple
        ? { -readonly [Key in keyof T]: Slice<T[Key]> }
        : T extends readonly (infer Item)[]
          ? Item
          : { -readonly [Key in keyof T]: Slice<T[Key]> };

type Restacked<T> = T extends Tensor
  ? T
  : T extends TypedArray
    ? Tensor<DTypeOfArray<T>>
    : T extends BatchedTuple
      ? T
      : T extends readonly (infer Item)[]
        ? Batch<Item>
        : { -readonly [Key in keyof T]: Restacked<T[Key]> };

/** What `rebatch` yields. Whether a list stays a list depends on its maker. A vector seldom does. */
export type Rebatched<T> = unknown extends T
  ? unknown
  : T extends BatchedTuple
    ? T
    : | Restacked<T>
      | (IsVector<T> extends true ? never : T extends readonly (infer Item)[] ? Item[] : never);

/** Accepts `T` if it is an array, a typed array, a tensor, or a record of such columns. */
export type Columns<T> = T extends readonly unknown[] | TypedArray | Tensor
  ? unknown
  : T extends object
    ? { readonly [Key in keyof T]: Columns<T[Key]> }
    : never;

/** A row of `Columns`. */
export type Row<T> = T extends readonly (infer Item)[]
  ? Item
  : T extends Tensor | TypedArray
    ? Slice<T>
    : { -readonly [Key in keyof T]: Row<T[Key]> };

/** The dtype of the rows that `pack` makes of documents of type `T`. */
export type PackedDType<T> = [T] extends [Uint8Array]
  ? 'uint8'
  : [DTypeOf<T>] extends [never]
    ? DType
    : DTypeOf<T>;
