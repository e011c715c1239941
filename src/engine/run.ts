import { setMaxListeners } from 'node:events';
import { clearTimeout, setTimeout } from 'node:timers';
import { Ballast } from './ballast.ts';
import { Leases } from './leases.ts';
import { Books } from './measuring/books.ts';
import { Reports } from './reports.ts';
import { Scheduler } from './scheduler.ts';
import { Slices } from './slices.ts';
import { Spares } from './spares.ts';

export const DEFAULT_MEMORY_BUDGET = 256 * 1024 * 1024;

/** More would save few further collections, and this much garbage may stay resident. */
const MAX_BALLAST_BYTES = 48 * 1024 * 1024;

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
  readonly slices = new Slices();
  readonly spares: Spares;
  readonly ballast: Ballast;
  hasDiscardedFailure = false;
  /** How many streams are reading again what they had read before the checkpoint. */
  replays = 0;
  readonly #controller = createController();
  readonly #made = new WeakMap<object, object>();
  readonly #cleanUps = new Set<Promise<unknown>>();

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
