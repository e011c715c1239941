const GONE = Symbol('gone');

/** The `typeof` spares other elements a general comparison. */
const isGone = (element: unknown): boolean => typeof element === 'symbol' && element === GONE;

/** Elements by position. They come in order and leave in any. */
export class SparseWindow {
  #elements: unknown[] = [];
  /** The position of `#elements[0]`. */
  #base = 0;
  #front = 0;

  get oldest(): number | undefined {
    return this.#front < this.#elements.length ? this.#base + this.#front : undefined;
  }

  add(position: number, element: unknown): void {
    if (this.#elements.length === 0) this.#base = position;
    while (this.#base + this.#elements.length < position) this.#elements.push(GONE);
    this.#elements.push(element);
  }

  remove(position: number): unknown {
    const elements = this.#elements;
    const element = elements[position - this.#base];
    elements[position - this.#base] = GONE;
    while (this.#front < elements.length && isGone(elements[this.#front])) this.#front++;
    if (this.#front > 1024 && this.#front * 2 > elements.length) {
      this.#elements = elements.slice(this.#front);
      this.#base += this.#front;
      this.#front = 0;
    }
    return element;
  }
}
