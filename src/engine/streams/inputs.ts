import type { Journal } from '../../graph/journal.ts';
import type { Mark } from '../../graph/mark.ts';
import type { Meter } from '../measuring/meter.ts';
import type { Stream } from './stream.ts';

/** The streams that one cursor has open, by key, and the restored marks of those it has yet to open. */
export class Inputs {
  /** That of the cursor's own stream. */
  readonly journal: Journal;
  readonly #meter: Meter | undefined;
  #open: { readonly key: number; readonly stream: Stream }[] = [];
  #restored: Mark['inputs'];

  constructor(journal: Journal, mark: Mark | undefined, meter: Meter | undefined) {
    this.journal = journal;
    this.#meter = meter;
    this.#restored = mark?.inputs ?? [];
  }

  open(key: number, start: (journal: Journal, mark: Mark | undefined) => Stream): Stream {
    const mark = this.#restored.find(([restoredKey]) => restoredKey === key)?.[1];
    if (mark !== undefined) this.#restored = this.#restored.filter((entry) => entry[1] !== mark);
    const stream = start(this.journal.forInput(key), mark);
    this.#meter?.reads(stream.meter);
    this.#open = this.#open.filter((input) => !input.stream.isClosed);
    this.#open.push({ key, stream });
    return stream;
  }

  /** `first` stands in for the mark of the input with key 0. */
  marks(first: Mark | undefined): Mark['inputs'] {
    const marks: (readonly [number, Mark])[] = first === undefined ? [] : [[0, first]];
    for (const { key, stream } of this.#open) {
      if (!stream.isClosed && (key !== 0 || first === undefined)) marks.push([key, stream.mark()]);
    }
    for (const entry of this.#restored)
      if (entry[0] !== 0 || first === undefined) marks.push(entry);
    return marks;
  }

  get streams(): Stream[] {
    return this.#open.map(({ stream }) => stream);
  }

  close(): void {
    for (const { stream } of this.#open) stream.close();
  }
}
