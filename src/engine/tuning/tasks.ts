import type { CallsPlan } from '../planner.ts';
import type { Delivery } from '../pool/shipping.ts';
import { TASK_MS } from '../pool/tasks.ts';
import type { Scheduler } from '../scheduler.ts';
import { ConcurrencyTuner } from './concurrency.ts';

const LARGEST_TASK = 8192;
/** A few cheap elements say little of the next thousand, so tasks grow in steps. */
const GROWTH = 8;
/** A thread that rests for this part of a task could be running more of them. */
const ROOM = 0.1;

/** Chooses the size of one stage's tasks, and how many run at once, from what the latest cost. */
export class TaskTuner {
  size = 1;
  /** The part of its time for which a task keeps its thread busy. Undefined until one has ended. */
  busyPart: number | undefined;
  readonly #scheduler: Scheduler;
  readonly #fixed: number | undefined;
  /** It rises above what the threads' queues hold only for kernels that wait. */
  readonly #overlap: ConcurrencyTuner;
  #msEach: number | undefined;

  constructor(scheduler: Scheduler, { concurrency }: CallsPlan) {
    this.#scheduler = scheduler;
    this.#fixed = concurrency === 'auto' ? undefined : concurrency;
    this.#overlap = new ConcurrencyTuner(scheduler.threads * 2);
  }

  get concurrency(): number {
    return this.#fixed ?? Math.max(this.#queued, this.#overlap.limit);
  }

  /** A stage with nothing running may always start a task, whatever the other stages hold. */
  admits(running: number): boolean {
    if (this.#fixed !== undefined) return running < this.#fixed;
    const hasRoom = this.#overlap.admits(running) || running < this.#queued;
    return running === 0 || (hasRoom && this.#scheduler.freeSeat() !== undefined);
  }

  noteStarved(): void {
    this.#overlap.noteStarved();
  }

  /** `rowsEach` is how many rows an element of the task stood for. */
  note(
    { results, time: { ms, busyMs, idleMs }, usage, waitedMs }: Delivery,
    rowsEach: number,
  ): void {
    if (results.length === 0) return;
    this.#scheduler.noteDelay(waitedMs / Math.max(ms, TASK_MS / 2));
    const msEach = ms / results.length;
    // The first calls are slow while the code is compiled, so good news is believed at once.
    this.#msEach = Math.min(msEach, (msEach + (this.#msEach ?? msEach)) / 2);
    const grown = Math.max(this.size, results.length * GROWTH);
    const largest = Math.floor(LARGEST_TASK / rowsEach);
    this.size = Math.max(1, Math.min(Math.round(TASK_MS / this.#msEach), grown, largest));
    this.busyPart = busyMs > ms * (1 - ROOM) ? 1 : busyMs / ms;
    this.#overlap.noteDone(usage?.steps.at(-1)?.elements ?? 0, idleMs > ms * ROOM);
  }

  get #queued(): number {
    return this.#scheduler.threads * this.#scheduler.depth;
  }
}
