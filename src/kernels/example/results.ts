import type { Context } from '../../graph/context.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { FeatureDType, Features } from './features.ts';

/** One serialized record, or a batch of them. */
export type Serialized = Uint8Array | Tensor<'bytes'> | readonly Uint8Array[];

/** Rows of any length: their values end to end, and how many each row has. */
export interface Ragged<D extends FeatureDType = FeatureDType> {
  values: Tensor<D>;
  lengths: Tensor<'int32'>;
}

/** `Fixed` if the feature has a shape, `Variable` if it has none, and both if its type cannot tell. */
type ByShape<F, Fixed, Variable> = F extends { readonly shape: readonly number[] }
  ? Fixed
  : 'shape' extends keyof F
    ? Fixed | Variable
    : Variable;

type Row<F extends Features> = { -readonly [Name in keyof F]: Tensor<F[Name]['dtype']> };

type Rows<F extends Features> = {
  -readonly [Name in keyof F]: ByShape<F[Name], Tensor<F[Name]['dtype']>, Ragged<F[Name]['dtype']>>;
};

type Steps<F extends Features> = {
  -readonly [Name in keyof F]: ByShape<
    F[Name],
    { values: Tensor<F[Name]['dtype']>; steps: Tensor<'int32'> },
    { values: Tensor<F[Name]['dtype']>; lengths: Tensor<'int32'>; steps: Tensor<'int32'> }
  >;
};

/** The kernel that `parseExample` makes. */
export type ExampleParser<F extends Features> = <In extends Serialized>(
  input: In,
  context?: Context,
) => In extends Uint8Array ? Row<F> : Rows<F>;

/** The kernel that `parseSequenceExample` makes. */
export type SequenceExampleParser<C extends Features, S extends Features> = <In extends Serialized>(
  input: In,
  context?: Context,
) => In extends Uint8Array
  ? { context: Row<C>; sequence: Rows<S> }
  : { context: Rows<C>; sequence: Steps<S> };
