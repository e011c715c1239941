import { isUtf8 } from 'node:buffer';
import { invalidArgument, MillraceError, show } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { kernel } from '../../kernels/kernel.ts';
import { asBuffer } from '../../tensor/dtypes.ts';
import { cast } from '../math/cast.ts';
import type { TensorType } from '../program/routine.ts';
import { elementOf, partsOf } from './handle.ts';

// Checkpoints hold the names of these kernels.

/** Makes one list of the components that a zip has joined. `args` counts those of each input. */
export const joinComponents = kernel(
  import.meta.url,
  (zipped: Record<number, unknown>, { args }: Context<readonly number[]>) =>
    elementOf(args.flatMap((count, input) => partsOf(zipped[input], count))),
);

export const castInt64 = kernel(
  import.meta.url,
  (value: bigint, { state }: Context<TensorType, (value: bigint) => unknown>) => state(value),
  { setup: (dtype: TensorType) => cast('int64', dtype) as (value: bigint) => unknown },
);

/** Turns down the first `args` elements. */
export const isPast = kernel(
  import.meta.url,
  (_: unknown, { index, args }: Context<number>) => index >= args,
);

export const decodePath = kernel(import.meta.url, (name: Uint8Array): string => {
  if (isUtf8(name)) return asBuffer(name).toString();
  throw new MillraceError('ERR_UNSUPPORTED', `the file name ${show(name)} is not UTF-8.`);
});

/** Takes a shard's first round, and keeps nothing. Only a shard with an element in it fails. */
export const checkFirstRound = kernel(
  import.meta.url,
  ({ length }: unknown[], { args }: Context<{ count: number; index: number }>) => {
    if (length <= args.index || length === args.count) return false;
    throw invalidArgument(`${length} elements are too few for ${args.count} shards.`);
  },
);
