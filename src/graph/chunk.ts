import { MillraceError } from '../errors.ts';
import type { RowList } from '../tensor/table/row-list.ts';
import { Row } from '../tensor/table/row.ts';

/** Consecutive elements, some of which may be failures. It belongs to whoever pulled it. */
export type Chunk = unknown[];

/** An empty chunk ends a stream. */
export const END: Chunk = Object.freeze([]) as never;

/** The most elements that anything asks for at once, unless it needs more to make one output. */
export const CHUNK_LIMIT = 1024;

/** A chunk ends at about this size, or sooner under a small memory budget. */
export const CHUNK_BYTES = 4 * 1024 * 1024;

/** Stands for an element that a predicate turned down. */
export const REJECTED = Symbol.for('millrace.rejected');

/** The `typeof` spares numbers and strings a general comparison. */
export const isRejected = (value: unknown): boolean =>
  typeof value === 'symbol' && value === REJECTED;

const BRAND = Symbol.for('millrace.failure');

let made = 0;

/** How many failures this thread has made. */
export const failuresMade = (): number => made;

/**
 * Takes the place of an element that could not be made. Its flags only ever turn on, and say what a
 * checkpoint must note of it: see "Failures" in docs/architecture.md.
 */
export class Failure {
  error: MillraceError;
  /** Nobody is to hear of it again: it was reported, or its place in the stream was passed over. */
  isDismissed = false;
  /** Later elements may reach the consumer first, so a replay must keep its place for it. */
  isPinned = false;
  /** It moved later elements, by entering an operator that does not go by position. */
  isJournaled = false;
  /** It failed only in a replay and was dropped. This keeps its place, so that no other element moves. */
  isGap = false;
  /** Statistics have it, or are not to. */
  isCounted = false;
  /** The element, if it failed before a checkpoint and did not fail again after the restore. */
  recovered: { readonly element: unknown } | undefined;

  constructor(error: MillraceError) {
    this.error = error;
    made++;
  }

  static {
    Object.defineProperty(this.prototype, BRAND, { value: true });
  }
}

export function isFailure(value: unknown): value is Failure {
  // Looking up the brand is slow, since objects of every shape pass here.
  if (typeof value !== 'object' || value === null || value instanceof Row) return false;
  return (value as never)[BRAND] === true;
}

export function hasFailure(chunk: Chunk | RowList): boolean {
  if (!Array.isArray(chunk)) return false;
  for (let i = 0; i < chunk.length; i++) if (isFailure(chunk[i])) return true;
  return false;
}

export function pinFailures(chunk: Chunk): Chunk {
  for (const element of chunk) if (isFailure(element)) element.isPinned = true;
  return chunk;
}

/** Every failure that moved other elements before the checkpoint is dismissed or pinned by now. */
export function isNewFailure(element: unknown): element is Failure {
  return isFailure(element) && element.isJournaled && !element.isDismissed && !element.isPinned;
}

/** Going on would move the elements after this one, and so lose or repeat some of them. */
export function failedInReplay({ error }: Failure): MillraceError {
  return new MillraceError(
    error.code,
    `${error.message} (This element did not fail before the checkpoint, ` +
      'and the restore needs it to find its place. Remove the cause and restore again.)',
    error,
  );
}
