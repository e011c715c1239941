import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { Backlog } from '../../graph/backlog.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import { Chunker, NO_MORE } from '../../graph/chunker.ts';
import type { Mark } from '../../graph/mark.ts';
import { Picks } from '../../graph/picks.ts';
import type { Transform } from '../chain.ts';
import type { Meter } from '../measuring/meter.ts';
import type { Run } from '../run.ts';
import { Stream } from './stream.ts';

export interface InlineWork {
  readonly transform: Transform;
  /** Called after each run of calls. */
  readonly onCalled?: () => void;
}

/** Transforms each element on this thread when it is asked for, one at a time. */
export class InlineStream extends Stream {
  readonly #input: Stream;
  readonly #backlog: Backlog;
  readonly #prepare: () => Awaitable<InlineWork>;
  readonly #chunker: Chunker;
  #work: InlineWork | undefined;
  #waiting: Chunk = END;
  #next = 0;

  /** `prepare` is called only if there is an element to transform. */
  constructor(run: Run, input: Stream, prepare: () => Awaitable<InlineWork>, meter?: Meter) {
    super({ run, journal: input.journal, position: input.position, meter });
    meter?.reads(input.meter);
    this.#input = input;
    this.#chunker = new Chunker(run.scheduler.chunkBytes);
    this.#backlog = new Backlog(input);
    this.#prepare = prepare;
  }

  mark(): Mark {
    return this.#backlog.markAt(this.position);
  }

  override length(): Awaitable<number> {
    return this.#input.length();
  }

  protected read(limit: number): Awaitable<Chunk> {
    if (this.#next < this.#waiting.length) return this.#transformWaiting(limit);
    this.#backlog.forgetBefore(this.given);
    return whenReady(this.#backlog.pull(limit), (chunk) => {
      if (chunk.length === 0) return END;
      this.#waiting = chunk;
      this.#next = 0;
      return whenReady(this.#prepared(), () => this.work(() => this.#transformWaiting(limit)));
    });
  }

  protected pass(count: number, picks: Picks | undefined): Awaitable<number> {
    if (this.#next < this.#waiting.length) return 0;
    if (picks === undefined) return this.#input.skip(count);
    const offsets = picks.within(count);
    const own = new Picks(offsets);
    return whenReady(this.#input.skip(count, own), (passed) =>
      whenReady(this.#transformEach(own.found, offsets), (results) => picks.pass(passed, results)),
    );
  }

  protected override gaveSound(): boolean {
    return !this.#chunker.gaveObjects;
  }

  protected canReadNow(): boolean {
    return false;
  }

  protected dispose(): void {
    this.#input.close();
  }

  #prepared(): Awaitable<InlineWork> {
    return this.#work ?? whenReady(this.#prepare(), (made) => (this.#work = made));
  }

  #transformWaiting(limit: number): Awaitable<Chunk> {
    const { transform, onCalled } = this.#work!;
    const waiting = this.#waiting;
    const first = this.#next;
    const start = this.given;
    const { sweep } = transform;
    const filled = this.#chunker.fill(
      Math.min(limit, waiting.length - first),
      (offset) => (this.isClosed ? NO_MORE : transform(waiting[first + offset], start + offset)),
      sweep &&
        ((chunk, from, to) =>
          this.isClosed ? from : sweep(waiting, first, start, chunk, from, to)),
    );
    return whenReady(filled, (chunk) => {
      onCalled?.();
      this.#next += chunk.length;
      return chunk;
    });
  }

  #transformEach(elements: Chunk, offsets: readonly number[]): Awaitable<Chunk> {
    const results: Chunk = [];
    if (elements.length === 0) return results;
    return whenReady(this.#prepared(), ({ transform, onCalled }) =>
      until(() => {
        const i = results.length;
        if (i === elements.length) onCalled?.();
        if (i === elements.length || this.isClosed) return results;
        return whenReady(this.run.slices.pause(), () =>
          whenReady(transform(elements[i], this.given + offsets[i]), (result) => {
            results.push(result);
            return undefined;
          }),
        );
      }),
    );
  }
}
