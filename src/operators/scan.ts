import { isThenable, whenReady, type Awaitable } from '../awaitable.ts';
import { invalidArgument, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { END, isFailure, type Chunk } from '../graph/chunk.ts';
import { Chunker, NO_MORE } from '../graph/chunker.ts';
import type { Context } from '../graph/context.ts';
import { kernelOf, type Prepared } from '../graph/functions.ts';
import { createNode } from '../graph/node.ts';
import { defineOperator, type Node } from '../graph/operator.ts';
import type { NodeOptions } from '../graph/params.ts';
import { sameCardinality } from './support/cardinality.ts';

interface Params {
  readonly initial: unknown;
  readonly step: (state: never, element: never, context: Context) => unknown;
}

const operator = defineOperator<Params, { state: unknown }>({
  op: 'scan',
  traits: { draws: true, callsItself: true },
  cardinality: sameCardinality,
  open(context, params, { state } = { state: params.initial }) {
    const step = unwrap(params.step);
    const input = context.openInput();
    let waiting: Chunk = [];
    let next = 0;
    const chunker = new Chunker(context.chunkBytes);

    function accept(result: unknown): unknown {
      if (!Array.isArray(result) || result.length !== 2) {
        throw invalidArgument(
          `The function must return [state, output], but gave ${show(result)}.`,
        );
      }
      state = result[0];
      return result[1];
    }

    function advance(offset: number): Awaitable<unknown> {
      const element = waiting[next + offset];
      const index = context.position + offset;
      if (context.signal.aborted) return NO_MORE;
      if (isFailure(element)) return element;
      const fail = (error: unknown): unknown => context.fail(error, index);
      try {
        const result = step(state as never, element as never, context.callContext(index));
        return isThenable(result)
          ? Promise.resolve(result).then(accept).catch(fail)
          : accept(result);
      } catch (error) {
        return fail(error);
      }
    }

    const scanWaiting = (limit: number): Awaitable<Chunk> =>
      whenReady(chunker.fill(Math.min(limit, waiting.length - next), advance), (chunk) => {
        next += chunk.length;
        return chunk;
      });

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

/** Each call needs the one before, so a kernel gains nothing from the pool and its function runs here. */
function unwrap(step: Params['step']): Params['step'] {
  const kernel = kernelOf(step);
  if (kernel === undefined) return step;
  let prepared: Awaitable<Prepared> | undefined;
  return (state, element) =>
    whenReady(prepared ?? kernel.definition.prepare(kernel.args), (ready) =>
      (prepared = ready).call(state, element),
    );
}

/** Carries a state from each element to the next. A step that fails leaves the state as it was. */
export function scan(
  input: Node,
  initial: unknown,
  step: Params['step'],
  options: NodeOptions,
): Node {
  return createNode(operator, {
    inputs: [input],
    data: { initial },
    args: { step },
    options,
    params: () => ({ initial, step: checkFunction(step, 'The second argument') }),
  });
}
