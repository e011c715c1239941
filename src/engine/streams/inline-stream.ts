import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { Backlog } from '../../graph/backlog.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import { Pace } from '../../graph/pace.ts';
import { Picks } from '../../graph/picks.ts';
import type { Run } from '../run.ts';
import type { Transform } from '../step.ts';
import { Stream } from './stream.ts';

/** Transforms each element on this thread when it is asked for, one at a time. */
export class InlineStream extends Stream {
  readonly #input: Stream;
  readonly #backlog: Backlog;
  readonly #prepare: () => Awaitable<Transform>;
  #transform: Transform | undefined;
  #waiting: Chunk = END;
  #next = 0;
  /** The result for `#waiting[#next]`, if its call has begun. */
  #begun: Promise<unknown> | undefined;

  /** `prepare` is called only if there is an element to transform. */
  constructor(run: Run, input: Stream, prepare: () => Awaitable<Transform>) {
    super({ run, journal: input.journal, position: input.position });
    this.#input = input;
    this.#backlog = new Backlog(input);
    this.#prepare = prepare;
  }

  mark(): Mark {
    return this.#backlog.markAt(this.position);
  }

  protected read(limit: number): Awaitable<Chunk> {
    if (this.#next < this.#waiting.length) return this.#transformWaiting(limit);
    this.#backlog.forgetBefore(this.given);
    return whenReady(this.#backlog.pull(limit), (chunk) => {
      if (chunk.length === 0) return END;
      this.#waiting = chunk;
      this.#next = 0;
      return whenReady(this.#prepared(), () => this.#transformWaiting(limit));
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

  protected canReadNow(): boolean {
    return false;
  }

  protected dispose(): void {
    this.#input.close();
  }

  #prepared(): Awaitable<Transform> {
    return this.#transform ?? whenReady(this.#prepare(), (made) => (this.#transform = made));
  }

  #transformWaiting(limit: number): Awaitable<Chunk> {
    if (this.#begun !== undefined) return this.#finishBegun(this.#begun);
    const transform = this.#transform!;
    const waiting = this.#waiting;
    const first = this.#next;
    const start = this.given;
    const most = Math.min(limit, waiting.length - first);
    const out: Chunk = new Array(most);
    const pace = new Pace();
    let count = 0;
    while (count < most) {
      const result = transform(waiting[first + count], start + count);
      if (typeof result === 'object' && result instanceof Promise) {
        // What is finished goes on now, since this call may take any time.
        this.#begun = result;
        if (count === 0) return this.#finishBegun(result);
        break;
      }
      out[count++] = result;
      if (pace.isDue(count, result)) break;
    }
    this.#next += count;
    if (count < most) out.length = count;
    return out;
  }

  #finishBegun(begun: Promise<unknown>): Promise<Chunk> {
    return begun.then((result) => {
      this.#begun = undefined;
      this.#next++;
      return [result];
    });
  }

  #transformEach(elements: Chunk, offsets: readonly number[]): Awaitable<Chunk> {
    const results: Chunk = [];
    if (elements.length === 0) return results;
    return whenReady(this.#prepared(), (transform) =>
      until(() => {
        const i = results.length;
        if (i === elements.length || this.isClosed) return results;
        return whenReady(this.run.pause(), () =>
          whenReady(transform(elements[i], this.given + offsets[i]), (result) => {
            results.push(result);
            return undefined;
          }),
        );
      }),
    );
  }
}
