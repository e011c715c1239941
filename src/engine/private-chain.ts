import { isThenable } from '../awaitable.ts';
import { isFailure, REJECTED, type Chunk } from '../graph/chunk.ts';
import type { Step } from './step.ts';

/** Takes over an element from the step with this number on. */
type Resume = (from: number, element: unknown, index: number) => unknown;

/**
 * For each `i` from `from` up to `to`, stores in `results[i]` what becomes of `elements[first + i]`,
 * whose index is `start + i`. It stops after an object or a string, and gives the next `i`.
 */
export type Sweep = (
  elements: Chunk,
  first: number,
  start: number,
  results: Chunk,
  from: number,
  to: number,
) => number;

type Factory = (steps: readonly Step[], resume: Resume, helpers: typeof HELPERS) => Sweep;

const HELPERS = { isFailure, isThenable, REJECTED };
const MOST_FACTORIES = 256;

/** By the source text of the functions, which is what V8 learns about. */
const factories = new Map<string, Factory>();
let made = 0;

/**
 * Does what `resume(0, ...)` does, in a loop of its own, since V8 inlines only at a call that has met
 * no other function. Undefined if a step needs more than a call, or the host forbids new code.
 */
export function privateChain(steps: readonly Step[], resume: Resume): Sweep | undefined {
  if (!steps.every(({ direct }) => direct !== undefined)) return undefined;
  const key = JSON.stringify(steps.map(({ direct }) => [direct!.isVerdict, direct!.text]));
  if (!factories.has(key)) {
    if (factories.size === MOST_FACTORIES) factories.clear();
    try {
      factories.set(key, compile(steps));
    } catch (error) {
      if (error instanceof EvalError) return undefined;
      throw error;
    }
  }
  return factories.get(key)!(steps, resume, HELPERS);
}

/** No text of a user's goes into the code. The number keeps V8 from sharing it with its like. */
function compile(steps: readonly Step[]): Factory {
  const constants = steps.map(
    (_, i) => `const step${i} = steps[${i}], call${i} = step${i}.direct.call;`,
  );
  const calls = steps.map(
    ({ direct }, i) => `
      try {
        result = call${i}(element${direct!.takesContext ? `, step${i}.contextAt(index)` : ''});
        if (isThenable(result)) return resume(${i + 1}, step${i}.applyLater(result, element, index), index);
      } catch (error) {
        return resume(${i + 1}, step${i}.afterError(error, element, index), index);
      }
      step${i}.made++;
      element = ${direct!.isVerdict ? 'result ? element : REJECTED' : 'result'};`,
  );
  const body = `'use strict'; // ${++made}
    const { isFailure, isThenable, REJECTED } = helpers;
    ${constants.join('\n')}
    const transform = (element, index) => {
      if (typeof element === 'object' && isFailure(element)) return element;
      let result;
      ${calls.join('')}
      return element;
    };
    return (elements, first, start, results, from, to) => {
      for (let i = from; i < to; i++) {
        const result = (results[i] = transform(elements[first + i], start + i));
        if (typeof result === 'object' || typeof result === 'string') return i + 1;
      }
      return to;
    };`;
  // oxlint-disable-next-line typescript/no-implied-eval
  return new Function('steps', 'resume', 'helpers', body) as Factory;
}
