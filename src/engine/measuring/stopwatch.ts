import { performance } from 'node:perf_hooks';
import type { Awaitable } from '../../awaitable.ts';
import type { Level } from '../../stats/level.ts';
import { spans, type Span } from '../../stats/spans.ts';
import type { Station } from '../../stats/station.ts';

type State = 'working' | 'waiting' | 'paused';

/** The time for which streams of any iterator have worked on this thread. */
let workedMs = 0;

/** Times one stream. The time is its own while it is asked for elements and none of its inputs is. */
export class Stopwatch {
  readonly #station: Station;
  readonly #names: () => readonly string[];
  /** False for a mere buffer, which has nothing of its own to wait for. */
  readonly #canWait: boolean;
  #consumer: Stopwatch | undefined;
  #asked = 0;
  #inputsAsked = 0;
  #state: State = 'working';
  #isClosed = false;
  /** The level of the station that this stream now adds to, and since when. */
  #level: Level | undefined;
  #since = 0;
  #workedBefore = 0;
  /** The time that has been its own since `takeOwnMs`. */
  #ownMs = 0;

  constructor(station: Station, names: () => readonly string[], canWait: boolean) {
    this.#station = station;
    this.#names = names;
    this.#canWait = canWait;
  }

  feeds(consumer: Stopwatch): void {
    this.#consumer = consumer;
    if (consumer.#station !== this.#station) consumer.#station.sources.add(this.#station);
  }

  begin(): this {
    if (this.#asked++ === 0) this.#ask(1);
    return this;
  }

  /** An answer that is an error ends the stream, and `close` then stops the watch. */
  endAfter<T>(answer: Awaitable<T>): Awaitable<T> {
    if (!(answer instanceof Promise)) return this.#end(answer);
    this.#rest();
    return answer.then(this.#end);
  }

  /** Runs work that may come after a wait. */
  work<T>(run: () => T): T {
    if (this.#state === 'working') return run();
    this.#become('working');
    try {
      return run();
    } finally {
      this.#rest();
    }
  }

  /** A turn of the event loop is the host's time. It lasts until the next `work`. */
  pause(): void {
    this.#become('paused');
  }

  /** A pull that is pending now may never be answered. */
  close(): void {
    if (this.#asked > 0) {
      this.#asked = 0;
      this.#ask(-1);
    }
    this.#isClosed = true;
  }

  takeOwnMs(): number {
    this.#update(performance.now());
    const ms = this.#ownMs;
    this.#ownMs = 0;
    return ms;
  }

  readonly #end = <T>(answer: T): T => {
    if (--this.#asked === 0) this.#ask(-1);
    return answer;
  };

  #rest(): void {
    if (this.#state === 'working') this.#become('waiting');
  }

  #become(state: State): void {
    this.#state = state;
    if (this.#inputsAsked === 0) this.#update(performance.now());
  }

  #ask(by: 1 | -1): void {
    if (this.#isClosed) return;
    const now = performance.now();
    const consumer = this.#consumer;
    this.#state = 'working';
    this.#update(now);
    if (consumer === undefined || consumer.#station !== this.#station) {
      this.#station.asked.change(by, now);
    }
    if (consumer === undefined) return;
    consumer.#inputsAsked += by;
    consumer.#update(now);
  }

  #update(now: number): void {
    if (this.#level !== undefined) this.#leave(this.#level, now);
    const isOwn = this.#asked > 0 && this.#inputsAsked === 0 && !this.#isClosed;
    if (!isOwn || this.#state === 'paused') this.#level = undefined;
    else if (this.#state === 'working') this.#level = this.#station.working;
    else this.#level = this.#canWait ? this.#station.waiting : undefined;
    this.#level?.change(1, now);
    this.#since = now;
    this.#workedBefore = workedMs;
  }

  #leave(level: Level, now: number): void {
    const [startMs, durationMs] = [this.#since, now - this.#since];
    level.change(-1, now);
    this.#ownMs += durationMs;
    if (level === this.#station.waiting) {
      this.#station.crowdedMs += Math.min(durationMs, workedMs - this.#workedBefore);
      return;
    }
    workedMs += durationMs;
    if (!spans.hasSubscribers) return;
    spans.publish({ thread: null, nodes: this.#names(), startMs, durationMs } satisfies Span);
  }
}
