import type { Column } from '../tensor/table/column.ts';
import type { Context } from './context.ts';

/**
 * Ways for a ready-made kernel to work on rows with no object for each. A shortcut gives just what
 * the function would, and the result is copied before the kernel is used again. If it throws or
 * gives undefined, the function is called after all, so errors are only ever the function's.
 * Its context has no index, and so no draws.
 */
export interface Shortcuts<Args = unknown, State = unknown> {
  /** The results for every row of the column. */
  readonly ofEach?: (column: Column, context: Context<Args, State>) => Column | undefined;
  /** The result for the batch of these rows. It may have `LentBytes` in it. */
  readonly ofBatch?: (rows: Stretch, context: Context<Args, State>) => unknown;
}

export interface Stretch {
  readonly column: Column;
  readonly start: number;
  readonly end: number;
}

/** Each copy of the library has its own, and so takes only those that it understands. */
const byFunction = new WeakMap<object, Shortcuts>();

export function withShortcuts<In, Out, Args, State>(
  fn: (element: In, context: Context<Args, State>) => Out,
  shortcuts: Shortcuts<Args, State>,
): typeof fn {
  byFunction.set(fn, shortcuts as Shortcuts);
  return fn;
}

export const shortcutsOf = (fn: object): Shortcuts | undefined => byFunction.get(fn);
