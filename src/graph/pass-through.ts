import type { Cursor, CursorContext, InputOptions, Order } from './operator.ts';

/** Opens an input whose every element goes into the output at its own position. */
export function inStep(context: CursorContext, order = context.order): InputOptions {
  return { serves: (position) => position, order };
}

/** The cursor of an operator that does nothing, or that only has its input read in another order. */
export function passThrough(context: CursorContext, order?: Order): Cursor<never> {
  const input = context.openInput(0, inStep(context, order));
  return {
    pull: (limit) => input.pullPacked(limit),
    skip: (count, picks) => input.skip(count, picks),
    hasReady: () => input.hasReady(),
  };
}
