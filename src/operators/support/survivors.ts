/** Finds the elements of a stream that did not fail, from the positions of those that did. */
export class Survivors {
  readonly #offsets: readonly number[];
  #passed = 0;

  /** `failures` are in order, and none lies before `start`. */
  constructor(start: number, failures: readonly { readonly position: number }[]) {
    this.#offsets = failures.map(({ position }) => position - start);
  }

  /** The offset from the start of the nth survivor. `n` must not fall from one call to the next. */
  offsetOf(n: number): number {
    while (this.#offsets[this.#passed] <= n + this.#passed) this.#passed++;
    return n + this.#passed;
  }
}
