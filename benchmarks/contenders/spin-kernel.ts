import { kernel, type Context } from 'millrace';
import { xorshift } from './xorshift.ts';

export const spin = kernel(import.meta.url, (value: number, { args: rounds }: Context<number>) =>
  xorshift(value, rounds),
);
