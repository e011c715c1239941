/**
 * How many times its usual number of jobs a stage may hold. A buffer that was full and then left
 * the consumer waiting was too small to even out a burst or a slow element, so it doubles.
 */
export class Stretch {
  factor = 1;
  readonly #greatest: number;
  #wasFull = false;

  constructor(greatest: number) {
    this.#greatest = greatest;
  }

  noteFull(): void {
    this.#wasFull = true;
  }

  /** Says whether there is more room now. */
  noteStarved(): boolean {
    const grows = this.#wasFull && this.factor < this.#greatest;
    if (grows) this.factor *= 2;
    this.#wasFull = false;
    return grows;
  }
}
