import { whenReady, type Awaitable } from '../awaitable.ts';
import type { Chunk } from './chunk.ts';
import { advance, type Mark } from './mark.ts';
import type { Input } from './operator.ts';
import type { Packed } from './packed.ts';
import { Picks } from './picks.ts';

/** Reads an input for something that holds elements back, and can mark any place that it still holds. */
export class Backlog {
  readonly #input: Input;
  readonly #starts: { readonly position: number; readonly mark: Mark }[] = [];
  #oldest = 0;
  #isReading = false;

  constructor(input: Input) {
    this.#input = input;
  }

  pull(limit: number): Awaitable<Chunk> {
    return this.#read(() => this.#input.pull(limit));
  }

  pullPacked(limit: number): Awaitable<Packed> {
    return this.#read(() => this.#input.pullPacked(limit));
  }

  /** Replays the input up to `end`, and gives the elements at `positions`, which ascend. */
  revisit(positions: readonly number[], end: number): Awaitable<unknown[]> {
    const start = this.#input.position;
    const picks = new Picks(positions.map((position) => position - start));
    return whenReady(
      this.#read(() => this.#input.replay(end - start, picks)),
      () => picks.found,
    );
  }

  /** No mark before `position` will be asked for. */
  forgetBefore(position: number): void {
    const starts = this.#starts;
    while (starts[this.#oldest + 1]?.position <= position) this.#oldest++;
    if (this.#oldest * 2 > starts.length) {
      starts.splice(0, this.#oldest);
      this.#oldest = 0;
    }
  }

  markAt(position: number): Mark {
    if (!this.#isReading && position === this.#input.position) return this.#input.mark();
    this.forgetBefore(position);
    const start = this.#starts[this.#oldest];
    return advance(start.mark, position - start.position);
  }

  #read<T>(read: () => Awaitable<T>): Awaitable<T> {
    this.#starts.push({ position: this.#input.position, mark: this.#input.mark() });
    this.#isReading = true;
    return whenReady(read(), (result) => {
      this.#isReading = false;
      return result;
    });
  }
}
