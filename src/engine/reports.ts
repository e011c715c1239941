import type { Failure } from '../graph/chunk.ts';
import type { Tolerance } from '../graph/operator.ts';

type Listener = NonNullable<Tolerance['onError']>;

/**
 * Dropped failures that `onError` has still to hear of. It hears only while the consumer waits in
 * `next()`, so that a checkpoint saved between two elements knows of every call.
 */
export class Reports {
  #queue: (readonly [Failure, Listener])[] = [];
  #flushing: Promise<void> | undefined;
  /** Set while the consumer waits. It is given what `onError` throws. */
  onFault: ((error: unknown) => void) | undefined;

  add(failure: Failure, onError: Listener | undefined): void {
    if (onError === undefined) failure.isDismissed = true;
    if (failure.isDismissed) return;
    this.#queue.push([failure, onError!]);
    if (this.onFault !== undefined) this.flush()?.catch(this.onFault);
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
      failure.isDismissed = true;
    }
    this.#queue = [];
    this.#flushing = undefined;
  }
}
