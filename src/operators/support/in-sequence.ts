import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import type { Cursor, Input } from '../../graph/operator.ts';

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
        () => input.pull(limit),
        (chunk) => chunk.length === 0,
      ),
    skip: (count, picks) =>
      readOn(
        () => input.skip(count, picks),
        (passed) => passed === 0,
      ),
  };
}
