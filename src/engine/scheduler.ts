import { performance } from 'node:perf_hooks';
import { CHUNK_BYTES } from '../graph/chunk.ts';
import type { Seat } from './pool/seat.ts';
import { poolFor } from './pool/shared-pool.ts';

/** Something that reads ahead, and so takes a share of the memory budget. */
export interface Reader {
  /** Higher is nearer the consumer. */
  readonly depth: number;
  /** Starts whatever work there is now room for. */
  wake(): void;
}

/** With two, a thread has its next task at hand while the last one's result is on its way. */
const LEAST_DEPTH = 2;
const GREATEST_DEPTH = 64;
/** How quickly a delay of the calling thread is forgotten. */
const HALF_LIFE_MS = 2000;
/** No element's size is known before it is made. The rest of the budget is for those that surprise. */
const PLANNED_PART = 3 / 4;
/** Loads are whole numbers, so that they return to exactly 0. */
const WHOLE_TASK = 1024;

/**
 * Decides which of one iterator's tasks run next, and where. Each iterator keeps only a few short
 * tasks on a thread, and threads take them in order, so iterators share the pool evenly.
 */
export class Scheduler {
  readonly threads: number;
  readonly memoryBudget: number;
  /** The bytes of read-ahead, with those that running jobs are expected to give. */
  heldBytes = 0;
  peakBytes = 0;
  readonly #loads = new Map<Seat, number>();
  #readers: readonly Reader[] = [];
  #delay = { tasks: 0, at: 0 };

  constructor(threads: number, memoryBudget: number) {
    this.threads = threads;
    this.memoryBudget = memoryBudget;
  }

  /** The bytes that each reader may hold. */
  get share(): number {
    return (this.memoryBudget * PLANNED_PART) / Math.max(1, this.#readers.length);
  }

  /** About the most bytes that a chunk or a job may make. */
  get chunkBytes(): number {
    return Math.min(CHUNK_BYTES, this.share / 8);
  }

  /** How many tasks this iterator keeps on each thread. */
  get depth(): number {
    return Math.min(GREATEST_DEPTH, LEAST_DEPTH + Math.floor(this.#delay.tasks));
  }

  /**
   * Notes that a result waited for this thread as long as `tasks` take to run. While a synchronous
   * training step blocks it, the pool has only the work that it was given beforehand.
   */
  noteDelay(tasks: number): void {
    const at = performance.now();
    const remembered = this.#delay.tasks * 0.5 ** ((at - this.#delay.at) / HALF_LIFE_MS);
    this.#delay = { tasks: Math.min(GREATEST_DEPTH, Math.max(tasks, remembered)), at };
  }

  enrol(reader: Reader): void {
    this.#readers = [...this.#readers, reader].toSorted((a, b) => b.depth - a.depth);
  }

  withdraw(reader: Reader): void {
    this.#readers = this.#readers.filter((other) => other !== reader);
  }

  wake(): void {
    for (const reader of this.#readers) reader.wake();
  }

  seats(): readonly Seat[] {
    return poolFor(this.threads).seatsFor(this, this.threads);
  }

  anySeat(): Seat {
    return leastBusy(this.#movingSeats())!;
  }

  /** The least busy thread on which this iterator has room for a task. */
  freeSeat(): Seat | undefined {
    const hasRoom = (seat: Seat): boolean => (this.#loads.get(seat) ?? 0) < this.depth * WHOLE_TASK;
    return leastBusy(this.#movingSeats().filter(hasRoom));
  }

  /**
   * Counts a task against a thread while it runs, by the part of its time that it is expected to
   * keep that busy. Nothing is queued behind one of unknown length.
   */
  async occupy<T>(seat: Seat, busyPart: number | undefined, task: Promise<T>): Promise<T> {
    const weight = Math.max(1, Math.round((busyPart ?? GREATEST_DEPTH) * WHOLE_TASK));
    this.#loads.set(seat, (this.#loads.get(seat) ?? 0) + weight);
    try {
      return await task;
    } finally {
      const load = this.#loads.get(seat)! - weight;
      if (load === 0) this.#loads.delete(seat);
      else this.#loads.set(seat, load);
    }
  }

  close(): void {
    this.#readers = [];
  }

  /** A thread that is stuck is passed over, unless all of them are. */
  #movingSeats(): readonly Seat[] {
    const seats = this.seats();
    const moving = seats.filter((seat) => !seat.isStalled);
    return moving.length > 0 ? moving : seats;
  }
}

/** One reader's part of a scheduler's `heldBytes`. */
export class Holding {
  bytes = 0;
  #scheduler: Scheduler | undefined;

  constructor(scheduler: Scheduler) {
    this.#scheduler = scheduler;
  }

  change(bytes: number): void {
    const scheduler = this.#scheduler;
    if (scheduler === undefined) return;
    this.bytes += bytes;
    scheduler.heldBytes += bytes;
    scheduler.peakBytes = Math.max(scheduler.peakBytes, scheduler.heldBytes);
  }

  /** Gives all back. Work that ends later changes nothing. */
  close(): void {
    this.change(-this.bytes);
    this.#scheduler = undefined;
  }
}

function leastBusy(seats: readonly Seat[]): Seat | undefined {
  let best: Seat | undefined;
  for (const seat of seats) if (best === undefined || seat.load < best.load) best = seat;
  return best;
}
