/** A count that goes up and down, and its sum over time. */
export class Level {
  #height = 0;
  #area = 0;
  #since = 0;

  change(by: number, now: number): void {
    this.#area = this.msUntil(now);
    this.#since = now;
    this.#height += by;
  }

  msUntil(now: number): number {
    return this.#area + this.#height * (now - this.#since);
  }
}
