import { setMaxListeners } from 'node:events';
import { performance } from 'node:perf_hooks';
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { Ballast } from './ballast.ts';
import { Leases } from './leases.ts';
import { Books } from './measuring/books.ts';
import { Reports } from './reports.ts';
import { Scheduler } from './scheduler.ts';
import { Spares } from './spares.ts';

export const DEFAULT_MEMORY_BUDGET = 256 * 1024 * 1024;

/** More would save few further collections, and this much garbage may stay resident. */
const MAX_BALLAST_BYTES = 48 * 1024 * 1024;

/** The longest that a pipeline keeps the host's event loop from turning, between two chunks. */
const SLICE_MS = 4;

/** Clean-up can be stuck behind a call that never ends, and `break` must not be. */
const CLEAN_UP_MS = 250;

export function createController(): AbortController {
  const controller = new AbortController();
  // Every call in flight may listen.
  setMaxListeners(0, controller.signal);
  return controller;
}

/** What the streams of one iterator share. */
export class Run {
  readonly scheduler: Scheduler;
  readonly leases = new Leases();
  readonly reports = new Reports();
  readonly books = new Books();
  readonly spares: Spares;
  readonly ballast: Ballast;
  hasDiscardedFailure = false;
  /** How many streams are reading again what they had read before the checkpoint. */
  replays = 0;
  readonly #controller = createController();
  readonly #made = new WeakMap<object, object>();
  readonly #cleanUps = new Set<Promise<unknown>>();
  #sliceEnd = performance.now() + SLICE_MS;
  #turn: Promise<void> | undefined;

  constructor(threads: number, memoryBudget: number) {
    this.scheduler = new Scheduler(threads, memoryBudget);
    this.spares = new Spares(memoryBudget);
    this.ballast = new Ballast(Math.min(memoryBudget / 4, MAX_BALLAST_BYTES));
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** What `create` gave for `key` the first time in this run. */
  once<T extends object>(key: object, create: () => T): T {
    const value = (this.#made.get(key) as T | undefined) ?? create();
    this.#made.set(key, value);
    return value;
  }

  /** A promise to wait for if the event loop is due to turn. */
  pause(): Promise<void> | undefined {
    if (this.#turn === undefined && performance.now() > this.#sliceEnd) {
      this.#turn = new Promise((resolve) => {
        setImmediate(() => {
          this.#sliceEnd = performance.now() + SLICE_MS;
          this.#turn = undefined;
          resolve();
        });
      });
    }
    return this.#turn;
  }

  awaitAtClose(cleanUp: Promise<unknown>): void {
    const forget = (): boolean => this.#cleanUps.delete(settled);
    const settled = cleanUp.then(forget, forget);
    this.#cleanUps.add(settled);
  }

  /** Resolves when generators and files have been closed, or have had their time. */
  async cleanedUp(): Promise<void> {
    if (this.#cleanUps.size === 0) return;
    let timer: NodeJS.Timeout | undefined;
    const patience = new Promise((resolve) => (timer = setTimeout(resolve, CLEAN_UP_MS)));
    await Promise.race([Promise.all(this.#cleanUps), patience]);
    clearTimeout(timer);
    this.#cleanUps.clear();
  }

  close(reason?: unknown): void {
    this.#controller.abort(reason);
    this.scheduler.close();
    this.reports.clear();
    this.spares.clear();
    this.ballast.close();
  }
}
