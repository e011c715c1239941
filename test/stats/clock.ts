import { performance } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { kernel, type Context } from '../../src/index.ts';

const now = performance.now.bind(performance);
let aheadMs = 0;

/** Moves this thread's clock on, so that a step seems slow although it takes no time. */
export function spend<T>(ms: number, value: T): T {
  performance.now = () => now() + aheadMs;
  aheadMs += ms;
  return value;
}

export const spending = kernel(import.meta.url, (x: number, { args }: Context<number>) =>
  spend(args, x),
);

export const waiting = kernel(import.meta.url, (x: number) => setTimeout(20, x));

export const spendingItself = kernel(import.meta.url, (ms: number) => spend(ms, ms));
