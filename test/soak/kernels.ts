import { isMainThread } from 'node:worker_threads';
import { Dataset, kernel, Tensor, type Context } from '../../src/index.ts';

export interface Trap {
  readonly at: number;
  /** 1 until the trap has sprung. */
  readonly armed: Int32Array;
}

/** Ends its thread once, and with it the tasks of every other pipeline there. */
export const trapped = kernel(import.meta.url, (x: number, { index, args }: Context<Trap>) => {
  if (index === args.at && !isMainThread && Atomics.exchange(args.armed, 0, 0)) process.exit(1);
  return x;
});

export const filled = kernel(
  import.meta.url,
  (x: number, { args: length }: Context<number>) =>
    new Tensor('int32', new Int32Array(length).fill(x)),
);

export const recordOf = (id: number) => ({ id, text: `${id} é `.repeat(1 + (id % 40)) });

export const toRecord = kernel(import.meta.url, recordOf);

export const records = (count: number) => Dataset.range(count).map(toRecord);
