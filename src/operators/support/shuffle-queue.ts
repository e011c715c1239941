/** tf.data's shuffle buffer: a draw is replaced by the front, and new input joins at the back. */
export class ShuffleQueue<T> {
  #items: (T | undefined)[] = [];
  #front = 0;

  get length(): number {
    return this.#items.length - this.#front;
  }

  push(item: T): void {
    this.#items.push(item);
  }

  draw(word: number): T {
    const items = this.#items;
    // Without the conversions, V8 divides in floating point.
    const slot = this.#front + (((word >>> 0) % (this.length >>> 0)) | 0);
    const drawn = items[slot] as T;
    items[slot] = items[this.#front];
    items[this.#front++] = undefined;
    if (this.#front > 1024 && this.#front * 2 > items.length) {
      this.#items = items.slice(this.#front);
      this.#front = 0;
    }
    return drawn;
  }

  /** The items from front to back. */
  toArray(): T[] {
    return this.#items.slice(this.#front) as T[];
  }
}
