import { setTimeout } from 'node:timers/promises';
import { kernel, type Context } from 'millrace';

/** Keeps its thread busy for `ms`. */
export function busy(value: number, ms: number): number {
  for (const end = performance.now() + ms; ms > 0 && performance.now() < end;);
  return value;
}

export const computing = kernel(import.meta.url, (value: number, { args }: Context<number>) =>
  busy(value, args),
);

export const waiting = kernel(import.meta.url, (value: number, { args }: Context<number>) =>
  setTimeout(args, value),
);
