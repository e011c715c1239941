import { performance } from 'node:perf_hooks';
import type { Awaitable } from '../awaitable.ts';
import { isFailure } from '../graph/chunk.ts';
import type { Context } from '../graph/context.ts';
import type { Shortcuts } from '../graph/shortcuts.ts';
import { payloadOf } from '../stats/payload.ts';
import type { Increment } from '../stats/tally.ts';
import { asBuffer } from '../tensor/dtypes.ts';
import { Sampler } from './measuring/sampler.ts';
import { privateChain, type Sweep } from './private-chain.ts';
import type { Step } from './step.ts';

/** Turns an element into the one that takes its place. It never throws. */
export interface Transform {
  (element: unknown, index: number): Awaitable<unknown>;
  /** Appears once the steps have proved quick. */
  sweep?: Sweep;
}

export interface Chain {
  readonly transform: Transform;
  /** Makes `count` results by a shortcut, if there is one step and that has it. */
  tryShortcut<T>(count: number, take: (shortcuts: Shortcuts, context: Context) => T): T | undefined;
  /** What each step has done since the last time. */
  drain(): Increment[];
}

/** The sampler passes over this many calls only if each takes less than a few microseconds. */
const QUICK_STRIDE = 64;

/** Applies steps one after another. Between kernels, bytes become a `Buffer` as if they were sent. */
export function chain(steps: readonly Step[], areKernels: boolean): Chain {
  const sampler = new Sampler(steps);
  const resume = (from: number, element: unknown, index: number): unknown =>
    element instanceof Promise
      ? resumeAfter(from, element, index, false)
      : applyFrom(from, element, index, false);
  let mayGoPrivate = !areKernels;

  const transform: Transform = (element, index) => {
    if (sampler.countdown-- > 0) return applyFrom(0, element, index, false);
    sampler.begin();
    if (mayGoPrivate && sampler.countdown >= QUICK_STRIDE) {
      mayGoPrivate = false;
      const sweep = privateChain(steps, resume);
      if (sweep !== undefined) transform.sweep = untimed(sweep);
    }
    return applyFrom(0, element, index, true);
  };

  /** It stops before the next element that is to be timed. */
  function untimed(sweep: Sweep): Sweep {
    return (elements, first, start, results, from, to) => {
      const end = sweep(
        elements,
        first,
        start,
        results,
        from,
        Math.min(to, from + sampler.countdown),
      );
      sampler.countdown -= end - from;
      return end;
    };
  }

  function applyFrom(from: number, element: unknown, index: number, isTimed: boolean): unknown {
    for (let i = from; i < steps.length; i++) {
      if (typeof element === 'object') {
        if (isFailure(element)) break;
        if (i > from && element instanceof Promise) return resumeAfter(i, element, index, isTimed);
        if (areKernels && element instanceof Uint8Array) element = asBuffer(element);
      }
      element = isTimed ? sampler.time(i, element, index) : steps[i].apply(element, index);
    }
    return element;
  }

  // A closure in the loop would cost every element an allocation.
  function resumeAfter(
    from: number,
    pending: Promise<unknown>,
    index: number,
    isTimed: boolean,
  ): Promise<unknown> {
    return pending.then((element) => applyFrom(from, element, index, isTimed));
  }

  function tryShortcut<T>(
    count: number,
    take: (shortcuts: Shortcuts, context: Context) => T,
  ): T | undefined {
    if (steps.length > 1) return undefined;
    const start = performance.now();
    const result = steps[0].tryShortcut(take);
    if (result !== undefined) sampler.noteAll(count, payloadOf(result), performance.now() - start);
    return result;
  }

  return { transform, tryShortcut, drain: () => sampler.drain() };
}
