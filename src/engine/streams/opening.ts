import { MillraceError } from '../../errors.ts';
import type { Journal } from '../../graph/journal.ts';
import type { Mark } from '../../graph/mark.ts';
import type { CursorPlan, Plan } from '../planner.ts';
import type { Scope } from '../scope.ts';
import type { Stream } from './stream.ts';

/** Where and how a stream begins. */
export interface Opening {
  readonly scope: Scope;
  readonly journal: Journal;
  readonly mark: Mark | undefined;
}

/** How a cursor's inputs are opened. It is passed in, since it in turn makes cursors. */
export interface Opener {
  open(plan: Plan, opening: Opening): Stream;
  openInner(outer: CursorPlan, result: unknown, position: number, opening: Opening): Stream;
}

export function checkMark(mark: Mark | undefined, op: string): void {
  if (mark === undefined || mark.op === op) return;
  throw new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `The checkpoint has ${mark.op} where the pipeline has ${op}. ` +
      'A function that returns datasets must return the same ones after a restore.',
  );
}
