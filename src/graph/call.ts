import { invalidArgument, show } from '../errors.ts';
import type { ElementFunction } from './functions.ts';
import { flag, integer, type NodeOptions } from './params.ts';

export interface CallOptions extends NodeOptions {
  /** Calls in flight. Defaults to 1 for a closure, and to 'auto' for a kernel. */
  readonly concurrency?: number | 'auto';
  /** False lets results go on as they finish. */
  readonly ordered?: boolean;
  /** How many more times a call that fails is tried. */
  readonly retries?: number;
  /** Fails a call that takes longer. */
  readonly timeoutMs?: number;
}

/**
 * What takes an element's place after the call: the function's `result`; by its `verdict`, the
 * element or `REJECTED`; the element with its `key`, as a pair; or an `inner` dataset to open.
 */
export type Yield = 'result' | 'verdict' | 'key' | 'inner';

/** A user's function, and how to apply it to each element. */
export interface Call {
  readonly fn: ElementFunction;
  readonly yields: Yield;
  readonly concurrency: number | 'auto' | undefined;
  readonly ordered: boolean;
  readonly retries: number;
  readonly timeoutMs: number | undefined;
}

export const CALL_OPTIONS = ['concurrency', 'ordered', 'retries', 'timeoutMs'] as const;

/** Timers overflow past this. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export function checkFunction<Fn>(fn: Fn, what = 'The first argument'): Fn {
  if (typeof fn === 'function') return fn;
  throw invalidArgument(`${what} must be a function, but got ${show(fn)}.`);
}

export function checkCall(fn: unknown, yields: Yield, options: CallOptions): Call {
  const { concurrency, ordered, retries = 0, timeoutMs } = options;
  if (timeoutMs !== undefined && !(typeof timeoutMs === 'number' && timeoutMs > 0)) {
    throw invalidArgument(`timeoutMs must be a number above 0, but got ${show(timeoutMs)}.`);
  }
  return {
    fn: checkFunction(fn) as ElementFunction,
    yields,
    concurrency:
      concurrency === undefined || concurrency === 'auto'
        ? concurrency
        : integer('concurrency', concurrency, 1),
    ordered: flag('ordered', ordered, true),
    retries: integer('retries', retries, 0),
    timeoutMs: (timeoutMs ?? Infinity) > LONGEST_TIMEOUT_MS ? undefined : timeoutMs,
  };
}
