import { setTimeout as sleep } from 'node:timers/promises';
import { kernel, type Context } from 'millrace';

export const wait = kernel(import.meta.url, (value: number, { args: ms }: Context<number>) =>
  sleep(ms, value),
);

/** A new view of the same bytes, so that only moving them is measured. */
export const payload = kernel(
  import.meta.url,
  (_: number, { state }: Context<number, Buffer>) => state.subarray(),
  {
    setup: (bytes: number) => Buffer.alloc(bytes, 1),
  },
);
