import { performance } from 'node:perf_hooks';
import type { Awaitable } from '../../awaitable.ts';
import type { Level } from '../../stats/level.ts';
import { spans, type Span } from '../../stats/spans.ts';
import type { Station } from '../../stats/station.ts';

/** Times one stream. The time is its own while it is asked for elements and none of its inputs is. */
export class Stopwatch {
  readonly #station: Station;
  readonly #names: () => readonly string[];
  #consumer: Stopwatch | undefined;
  #asked = 0;
  #inputsAsked = 0;
  #isWaiting = false;
  #isPaused = false;
  #isClosed = false;
  /** The level of the station that this stream now adds to. */
  #level: Level | undefined;
  #since = 0;
  /** The time that has been its own since `takeOwnMs`. */
  #ownMs = 0;

  constructor(station: Station, names: () => readonly string[]) {
    this.#station = station;
    this.#names = names;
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
    this.#isWaiting = true;
    if (this.#level !== undefined) this.#update(performance.now());
    return answer.then(this.#end);
  }

  /** A turn of the event loop is the host's time. */
  pauseFor(turn: Promise<void>): Promise<void> {
    this.#isPaused = true;
    this.#update(performance.now());
    return turn.then(() => {
      this.#isPaused = false;
      this.#update(performance.now());
    });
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

  #ask(by: 1 | -1): void {
    if (this.#isClosed) return;
    const now = performance.now();
    const consumer = this.#consumer;
    this.#isWaiting = false;
    this.#update(now);
    if (consumer === undefined || consumer.#station !== this.#station) {
      this.#station.asked.change(by, now);
    }
    if (consumer === undefined) return;
    consumer.#inputsAsked += by;
    consumer.#update(now);
  }

  #update(now: number): void {
    const { working, waiting } = this.#station;
    const isOwn = this.#asked > 0 && this.#inputsAsked === 0 && !this.#isPaused && !this.#isClosed;
    const level = isOwn ? (this.#isWaiting ? waiting : working) : undefined;
    if (this.#level !== undefined) {
      this.#level.change(-1, now);
      this.#ownMs += now - this.#since;
      if (spans.hasSubscribers) this.#publish(now);
    }
    level?.change(1, now);
    this.#level = level;
    this.#since = now;
  }

  #publish(now: number): void {
    if (this.#level !== this.#station.working) return;
    const startMs = this.#since;
    const span: Span = { thread: null, nodes: this.#names(), startMs, durationMs: now - startMs };
    spans.publish(span);
  }
}
