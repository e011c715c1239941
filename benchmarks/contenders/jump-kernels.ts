import { kernel, type Context } from 'millrace';

export const SMALL_BYTES = 1000;
export const LARGE_BYTES = 20_000_000;

export interface Jump {
  /** The first large element. */
  readonly at: number;
  /** Counts the kilobytes that have been made, on any thread. */
  readonly made: Int32Array;
}

export function make(index: number, { at, made }: Jump): Uint8Array {
  const bytes = new Uint8Array(index < at ? SMALL_BYTES : LARGE_BYTES).fill(index);
  Atomics.add(made, 0, bytes.length / 1000);
  return bytes;
}

export const making = kernel(import.meta.url, (index: number, { args }: Context<Jump>) =>
  make(index, args),
);

export const passing = kernel(import.meta.url, (bytes: Uint8Array) => bytes);
