import type { Awaitable } from '../awaitable.ts';
import { isFailure } from '../graph/chunk.ts';
import type { Increment } from '../stats/tally.ts';
import { asBuffer } from '../tensor/dtypes.ts';
import { Sampler } from './measuring/sampler.ts';
import type { Step } from './step.ts';

/** Turns an element into the one that takes its place. It never throws. */
export type Transform = (element: unknown, index: number) => Awaitable<unknown>;

export interface Chain {
  readonly transform: Transform;
  /** What each step has done since the last time. */
  drain(): Increment[];
}

/** Applies steps one after another. Between kernels, bytes become a `Buffer` as if they were sent. */
export function chain(steps: readonly Step[], areKernels: boolean): Chain {
  const sampler = new Sampler(steps);

  function transform(element: unknown, index: number): Awaitable<unknown> {
    if (sampler.countdown-- > 0) return applyFrom(0, element, index, false);
    sampler.begin();
    return applyFrom(0, element, index, true);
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

  return { transform, drain: () => sampler.drain() };
}
