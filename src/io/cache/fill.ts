import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { CHUNK_LIMIT, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import type { Cardinality, CursorContext, Input, Origin } from '../../graph/operator.ts';
import { Picks } from '../../graph/picks.ts';
import type { Filler } from './entry.ts';

export interface Filling {
  readonly origin: Origin;
  /** Undefined if the elements only pass through. */
  readonly filler: Filler | undefined;
  readonly length: Cardinality;
  /** Whether the entry's name accounts for a file. */
  readonly isKeyed: (path: string) => boolean;
  readonly onWhole: (filler: Filler) => void;
}

/** Reads the input from where the entry ends, and adds what it reads to the entry. */
export class Tee {
  /** The input's first mark, which knows the failures that a refill has to follow. */
  readonly start: Mark;
  readonly #context: CursorContext;
  readonly #filling: Filling;
  readonly #input: Input;
  /** Undefined once there is nothing more to add. */
  #filler: Filler | undefined;

  constructor(context: CursorContext, filling: Filling) {
    const { origin, filler, isKeyed } = filling;
    const onFile = (path: string, version: string): void => {
      if (!isKeyed(path)) filler?.note(path, version);
    };
    this.#context = context;
    this.#filling = filling;
    this.#filler = filler;
    this.#input = context.openInput(0, { origin, onFile });
    this.start = this.#input.mark();
  }

  pull(limit: number): Awaitable<Chunk> {
    return until(() => this.#step(limit));
  }

  #step(limit: number): Awaitable<Chunk | undefined> {
    const input = this.#input;
    const unneeded = (this.#filler?.length ?? this.#context.position) - input.position;
    if (unneeded > 0) return whenReady(input.replay(unneeded, new Picks()), () => undefined);
    const behind = Math.min(this.#context.position - input.position, CHUNK_LIMIT);
    if (behind === 0) return whenReady(input.pull(limit), (chunk) => this.#keep(chunk));
    // After a restore, what the consumer has had already is read again for the later epochs.
    const all = new Picks(Array.from({ length: behind }, (_, offset) => offset));
    const kept = whenReady(input.replay(behind, all), () => this.#keep(all.found));
    return whenReady(kept, (chunk) => {
      this.#context.discard(chunk);
      return undefined;
    });
  }

  #keep(chunk: Chunk): Awaitable<Chunk> {
    const filler = this.#filler;
    if (filler === undefined || filler.isClosed) return chunk;
    // A failure that ends this run may be gone in the next. A gap is there only in a replay.
    const { failuresAreDropped } = this.#context;
    if (chunk.some((element) => isFailure(element) && (!failuresAreDropped || element.isGap))) {
      this.#filler = undefined;
      void filler.close();
      return chunk;
    }
    const isLast = chunk.length === 0 || filler.length + chunk.length === this.#filling.length;
    return this.#store(filler, chunk, isLast).then(
      () => chunk,
      (error: unknown) => {
        throw this.#context.fail(error).error;
      },
    );
  }

  async #store(filler: Filler, chunk: Chunk, isLast: boolean): Promise<void> {
    if (chunk.length > 0) await filler.add(chunk);
    if (!isLast || filler.isClosed) return;
    await filler.commit();
    this.#filler = undefined;
    this.#filling.onWhole(filler);
  }
}
