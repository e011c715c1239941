import { kernel } from 'millrace';
import { xorshift } from './xorshift.ts';

/** The cost is no argument of the kernel, so a checkpoint made without it restores with it. */
const ROUNDS = Number(process.env.KERNEL_ROUNDS);

export const costly = kernel(import.meta.url, (value: number) =>
  xorshift(value, ROUNDS) === 0 ? NaN : 2 * value + 1,
);
