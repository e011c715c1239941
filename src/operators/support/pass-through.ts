import type { Cursor, CursorContext } from '../../graph/operator.ts';

/** The cursor of an operator that does nothing. */
export function passThrough(context: CursorContext): Cursor<never> {
  const input = context.openInput();
  return {
    pull: (limit) => input.pull(limit),
    skip: (count, picks) => input.skip(count, picks),
    hasReady: () => input.hasReady(),
  };
}
