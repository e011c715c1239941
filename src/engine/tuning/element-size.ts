import type { Heft } from '../../tensor/weigh.ts';

/** How much of an unusually large element is remembered after each job. */
const FORGETTING = 0.9;

/** Guesses a job's memory from the elements and results that a stage has seen. */
export class ElementSize {
  /** The larger of an input's and a result's size, as last seen. */
  mean: number | undefined;
  #peak = 0;

  note(inputBytesEach: number, { bytes, largest }: Heft, count: number): void {
    this.mean = Math.max(inputBytesEach, bytes / count);
    this.#peak = Math.max(largest, this.#peak * FORGETTING);
  }

  /** Any job may meet an element like the largest of late. */
  bytesFor(count: number): number {
    return Math.max(count * (this.mean ?? 0), this.#peak);
  }
}
