import { isThenable, until, whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { END, isFailure, type Chunk } from '../graph/chunk.ts';
import type { Context } from '../graph/context.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import { Pace } from '../graph/pace.ts';
import type { NodeOptions } from '../graph/params.ts';
import { sameCardinality } from './support/cardinality.ts';

interface Params {
  readonly initial: unknown;
  readonly step: (state: never, element: never, context: Context) => unknown;
}

const operator = defineOperator<Params, { state: unknown }>({
  op: 'scan',
  traits: { draws: true },
  cardinality: sameCardinality,
  open(context, { initial, step }, { state } = { state: initial }) {
    const input = context.openInput();
    let waiting: Chunk = [];
    let next = 0;
    let isAsync = false;

    function accept(result: unknown): unknown {
      if (!Array.isArray(result) || result.length !== 2) {
        throw invalidArgument(
          `The function must return [state, output], but gave ${show(result)}.`,
        );
      }
      state = result[0];
      return result[1];
    }

    /** The output comes in a list, so that it may itself be a promise. */
    function advance(index: number): Awaitable<[unknown]> {
      const element = waiting[next++];
      if (isFailure(element)) return [element];
      const fail = (error: unknown): [unknown] => [context.fail(error, index)];
      try {
        const result = step(state as never, element as never, context.callContext(index));
        isAsync = isThenable(result);
        if (!isAsync) return [accept(result)];
        return Promise.resolve(result)
          .then((settled): [unknown] => [accept(settled)])
          .catch(fail);
      } catch (error) {
        return fail(error);
      }
    }

    function scanWaiting(limit: number): Awaitable<Chunk> {
      const out: Chunk = [];
      const pace = new Pace();
      return until(() =>
        whenReady(advance(context.position + out.length), ([output]) => {
          const count = out.push(output);
          const isFull = count === limit || next === waiting.length;
          return isFull || isAsync || pace.isDue(count, output) ? out : undefined;
        }),
      );
    }

    return {
      pull(limit) {
        if (next < waiting.length) return scanWaiting(limit);
        return whenReady(input.pull(limit), (chunk) => {
          waiting = chunk;
          next = 0;
          return chunk.length === 0 ? END : scanWaiting(limit);
        });
      },
      state: () => ({ state }),
      isSettled: () => next === waiting.length,
    };
  },
});

/** Carries a state from each element to the next. A step that fails leaves the state as it was. */
export function scan(
  input: Node,
  initial: unknown,
  step: Params['step'],
  options: NodeOptions,
): Node {
  return createNode(operator, {
    inputs: [input],
    options,
    params: () => ({ initial, step: checkFunction(step, 'The second argument') }),
  });
}
