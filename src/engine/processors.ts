import { performance } from 'node:perf_hooks';
import { whenReady, type Awaitable } from '../awaitable.ts';
import { CHUNK_LIMIT, isFailure, type Chunk } from '../graph/chunk.ts';
import { expand, type Packed } from '../graph/packed.ts';
import type { Chain } from './chain.ts';
import type { Account } from './measuring/account.ts';
import type { Processor } from './streams/processor.ts';
import { ConcurrencyTuner } from './tuning/concurrency.ts';

const AUTO_CHUNKS = 4;
const AUTO_STRETCH = 256;
/** Finished calls may wait behind a slow one. This many times the concurrency keeps the rest busy. */
const WINDOW_FACTOR = 4;
const WINDOW_STRETCH = 16;
/** Where 'auto' begins for a closure. */
const LEAST_CONCURRENCY = 16;

/** Holds elements as they are: `prefetch`. */
export function holding(size: number | 'auto'): Processor {
  return {
    jobSize: CHUNK_LIMIT,
    maxJobs: size === 'auto' ? AUTO_CHUNKS : Infinity,
    maxElements: size === 'auto' ? Infinity : size,
    maxStretch: AUTO_STRETCH,
    canStart: () => true,
    process: (elements) => elements,
    close() {},
  };
}

/** Overlaps calls on this thread. Each is a job, so that a slow one holds up no other. */
export class Overlapping implements Processor {
  readonly jobSize = 1;
  readonly maxElements = Infinity;
  readonly maxStretch: number;
  readonly #limit: number | ConcurrencyTuner;
  readonly #prepare: () => Awaitable<Chain>;
  readonly #account: Account;
  #prepared: Awaitable<Chain> | undefined;

  constructor(concurrency: number | 'auto', prepare: () => Awaitable<Chain>, account: Account) {
    this.maxStretch = concurrency === 'auto' ? WINDOW_STRETCH : 1;
    this.#limit = concurrency === 'auto' ? new ConcurrencyTuner(LEAST_CONCURRENCY) : concurrency;
    this.#prepare = prepare;
    this.#account = account;
  }

  get concurrency(): number {
    return typeof this.#limit === 'number' ? this.#limit : this.#limit.limit;
  }

  get maxJobs(): number {
    return this.concurrency * WINDOW_FACTOR;
  }

  canStart(running: number): boolean {
    return this.#tuner?.admits(running) ?? running < this.concurrency;
  }

  process(elements: Packed, [index]: readonly number[]): Awaitable<Chunk> {
    const [element] = expand(elements);
    return whenReady((this.#prepared ??= this.#prepare()), (calls) => {
      const start = performance.now();
      return whenReady(calls.transform(element, index), (result) => {
        this.#account.enterOverlap(performance.now() - start);
        this.#account.enterCalls(calls.drain());
        this.#tuner?.noteDone(isFailure(result) ? 0 : 1, true);
        return [result];
      });
    });
  }

  noteStarved(): void {
    this.#tuner?.noteStarved();
  }

  close(): void {}

  get #tuner(): ConcurrencyTuner | undefined {
    return typeof this.#limit === 'number' ? undefined : this.#limit;
  }
}
