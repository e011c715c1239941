import { summarizeCause, type ErrorCode, type ErrorSource, type MillraceError } from '../errors.ts';
import type { Failure } from '../graph/chunk.ts';
import type { Tolerance } from '../graph/operator.ts';

type Listener = NonNullable<Tolerance['onError']>;

/** A dropped failure as plain data, which is a line of `rejects.jsonl`. */
export interface Drop {
  readonly code: ErrorCode;
  readonly node: string | null;
  readonly index: number | null;
  readonly message: string;
  readonly source: ErrorSource | null;
  readonly cause: {
    readonly name: string | null;
    readonly message: string;
    readonly code: string | number | null;
  } | null;
}

function toDrop({ code, node, index, message, source, cause }: MillraceError): Drop {
  return {
    code,
    node: node ?? null,
    index: index ?? null,
    message,
    source: source ?? null,
    cause: cause === undefined ? null : describeCause(cause),
  };
}

function describeCause(cause: unknown): Drop['cause'] {
  const { name = null, message, code = null } = summarizeCause(cause);
  return { name, message, code };
}

/**
 * Dropped failures that `onError` has still to hear of. It hears only while the consumer waits in
 * `next()`, so that a checkpoint saved between two elements knows of every call.
 */
export class Reports {
  #queue: (readonly [Failure, Listener])[] = [];
  #flushing: Promise<void> | undefined;
  /** Set while the consumer waits. It is given what `onError` throws. */
  onFault: ((error: unknown) => void) | undefined;
  /** Hears of every drop at the very moment from which checkpoints know of it. */
  onDrop: ((drop: Drop, isAtDelivery?: boolean) => void) | undefined;

  add(failure: Failure, onError: Listener | undefined): void {
    if (onError === undefined) this.dismiss(failure);
    if (failure.isDismissed) return;
    this.#queue.push([failure, onError!]);
    if (this.onFault !== undefined) this.flush()?.catch(this.onFault);
  }

  dismiss(failure: Failure, isAtDelivery = false): void {
    if (!failure.isDismissed) this.onDrop?.(toDrop(failure.error), isAtDelivery);
    failure.isDismissed = true;
  }

  /** Undefined if there is nothing to wait for. */
  flush(): Promise<void> | undefined {
    if (this.#queue.length > 0) this.#flushing ??= Promise.resolve().then(() => this.#drain());
    return this.#flushing;
  }

  clear(): void {
    this.#queue.length = 0;
  }

  async #drain(): Promise<void> {
    // The queue may grow or be cleared while a listener runs.
    for (const [failure, onError] of this.#queue) {
      await onError(failure.error);
      this.dismiss(failure);
    }
    this.#queue = [];
    this.#flushing = undefined;
  }
}
