import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import type { Cursor, CursorContext, Input, InputOptions } from '../../graph/operator.ts';

/** Opens an input whose elements are the cursor's next outputs. */
export function openNextInput(
  context: CursorContext,
  which: number,
  options?: InputOptions,
): Input {
  const input = context.openInput(which, { ...options, serves: (position) => start + position });
  const start: number = context.position - input.position;
  return input;
}

/** Reads inputs one after another. `openNext` is given the one that ended, and may end the sequence. */
export function inSequence(
  first: Input,
  openNext: (ended: Input) => Input | undefined,
): Pick<Cursor, 'pull' | 'skip'> {
  let input = first;

  function moveOn(): boolean {
    const next = openNext(input);
    if (next === undefined) return false;
    input.close();
    input = next;
    return true;
  }

  const readOn = <T>(read: () => Awaitable<T>, isEnd: (result: T) => boolean): Awaitable<T> =>
    until(() => whenReady(read(), (result) => (isEnd(result) && moveOn() ? undefined : result)));

  return {
    pull: (limit) =>
      readOn(
        () => input.pullPacked(limit),
        (chunk) => chunk.length === 0,
      ),
    skip: (count, picks) =>
      readOn(
        () => input.skip(count, picks),
        (passed) => passed === 0,
      ),
  };
}
