import type { Packed } from '../../graph/packed.ts';
import type { Philox } from '../../random/philox.ts';
import { roomForRuns, RowList } from '../../tensor/table/row-list.ts';
import { Row, type Table } from '../../tensor/table/row.ts';

/** In place of a row's index: the item is the element itself. */
const WHOLE = -1;

/** Elements are counted in spans of this many positions. */
const SPAN = 64;

/**
 * A `ShuffleQueue` of elements, as a ring. A row is held as its table and its index, with no object
 * to outlive the young generation.
 */
export class ShuffleBuffer {
  length = 0;
  #front = 0;
  #items = new Array<unknown>(SPAN);
  /** For each item: its index, and the number of its span. Those wrap around, and stay comparable. */
  #numbers = new Int32Array(2 * SPAN);
  /** How many elements are held from each span, from `#firstSpan` on. */
  readonly #counts: number[] = [];
  #firstSpan = 0;
  #emptySpans = 0;
  readonly #start: number;

  /** No position will be before `start`. */
  constructor(start: number) {
    this.#start = start;
  }

  /**
   * A position shortly before that of the oldest element, or at it. Undefined if there is none.
   * It also forgets the spans before that.
   */
  floor(): number | undefined {
    const counts = this.#counts;
    // The last span may get more elements.
    while (this.#emptySpans < counts.length - 1 && counts[this.#emptySpans] === 0)
      this.#emptySpans++;
    if (this.#emptySpans * 2 > counts.length) {
      this.#firstSpan += counts.splice(0, this.#emptySpans).length;
      this.#emptySpans = 0;
    }
    if (this.length === 0) return undefined;
    return this.#start + (this.#firstSpan + this.#emptySpans) * SPAN;
  }

  /** Adds the elements from `position` on. */
  addAll(elements: Packed, position: number): void {
    if (Array.isArray(elements)) {
      for (const element of elements) this.add(position++, element);
      return;
    }
    const { tables, starts, cuts } = elements;
    for (let run = 0, i = 0; run < cuts.length; run++) {
      for (let row = starts[run]; i < cuts[run]; i++) this.add(position + i, tables[run], row++);
    }
  }

  add(position: number, item: unknown, index = WHOLE): void {
    if (this.length === this.#items.length) this.#grow();
    const slot = (this.#front + this.length++) & (this.#items.length - 1);
    const span = Math.floor((position - this.#start) / SPAN);
    const counted = (span - this.#firstSpan) | 0;
    this.#items[slot] = item;
    this.#numbers[2 * slot] = index;
    this.#numbers[2 * slot + 1] = span;
    while (this.#counts.length <= counted) this.#counts.push(0);
    this.#counts[counted]++;
  }

  /** Makes `count` draws, with the words from `position` on. Each is from the first `among` elements. */
  draw(count: number, among: number, words: Philox, position: number): Packed {
    const [items, numbers, counts] = [this.#items, this.#numbers, this.#counts];
    const [drawn, indices, cuts] = roomForRuns(count) as [unknown[], number[], number[]];
    const mask = items.length - 1;
    const firstSpan = this.#firstSpan | 0;
    // With these known first, the waits for memory below overlap.
    for (let i = 0; i < count; i++) {
      // Without the conversions, V8 divides in floating point.
      indices[i] =
        ((words.wordAt(position + i) >>> 0) % (Math.min(among, this.length - i) >>> 0)) | 0;
    }
    let wholes = 0;
    let front = this.#front;
    for (let i = 0; i < count; i++, front = (front + 1) & mask) {
      const slot = (front + indices[i]) & mask;
      drawn[i] = items[slot];
      wholes += (indices[i] = numbers[2 * slot]) >>> 31;
      cuts[i] = i + 1;
      counts[(numbers[2 * slot + 1] - firstSpan) | 0]--;
      items[slot] = items[front];
      items[front] = undefined;
      numbers[2 * slot] = numbers[2 * front];
      numbers[2 * slot + 1] = numbers[2 * front + 1];
    }
    this.#front = front;
    this.length -= count;
    if (wholes === count) return drawn;
    if (wholes === 0) return new RowList(drawn as Table[], indices, cuts);
    return drawn.map((item, i) =>
      indices[i] === WHOLE ? item : new Row(item as Table, indices[i]),
    );
  }

  #grow(): void {
    const { length } = this;
    const items = new Array<unknown>(2 * length);
    const numbers = new Int32Array(4 * length);
    for (let i = 0; i < length; i++) {
      const slot = (this.#front + i) & (length - 1);
      items[i] = this.#items[slot];
      numbers[2 * i] = this.#numbers[2 * slot];
      numbers[2 * i + 1] = this.#numbers[2 * slot + 1];
    }
    this.#items = items;
    this.#numbers = numbers;
    this.#front = 0;
  }
}
