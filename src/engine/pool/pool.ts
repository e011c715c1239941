import type { Piscina } from 'piscina';
import type { PoolThread } from '../../kernels/beacon.ts';
import { threadFlags } from './flags.ts';
import { piscina } from './piscina.ts';
import { Seat } from './seat.ts';
import { cannotStart, Recalled, Thread } from './thread.ts';

const WORKER_URL = new URL('../worker/index.js', import.meta.url).href;

/** Schedulers limit the tasks on each thread, so Piscina's own limit must never be reached. */
const UNLIMITED_TASKS = 2 ** 30;

const livePools = new Set<Pool>();

/** `process.exit()` ends every thread at once, and some addons then abort the process. */
function prepareForExit(): void {
  for (const pool of livePools) for (const seat of pool.seats) seat.thread?.prepareToStop();
}

/** A fixed number of Piscina workers, each of which can be addressed, and is replaced if it dies. */
export class Pool {
  readonly seats: readonly Seat[];
  readonly #piscina: Piscina;
  readonly #assigned = new WeakMap<object, readonly Seat[]>();
  #nextSeat = 0;
  #isRetired = false;
  #closing: Promise<void> | undefined;

  constructor(size: number) {
    this.seats = Array.from({ length: size }, () => new Seat(() => this.#closeIfUnused()));
    const { Piscina, queueOptionsSymbol } = piscina();
    this.#piscina = new Piscina({
      filename: WORKER_URL,
      execArgv: threadFlags(),
      minThreads: size,
      maxThreads: size,
      // The default stops a worker's event loop between tasks, and with it all reading ahead.
      atomics: 'disabled',
      stricterFIFO: true,
      concurrentTasksPerWorker: UNLIMITED_TASKS,
      recordTiming: false,
      workerData: { millrace: {} satisfies PoolThread },
      loadBalancer(task, workers) {
        const { threadId } = (task as never)[queueOptionsSymbol] as { threadId: number };
        return workers.find((worker) => worker.id === threadId) ?? null;
      },
    });
    this.#piscina.on('workerCreate', ({ id }: { id: number }) => this.#onStart(id));
    this.#piscina.on('workerDestroy', (worker: { id: number }) => this.#onEnd(worker));
    this.#piscina.on('error', (error) => this.#onIdleError(error));
    if (livePools.add(this).size === 1) process.on('exit', prepareForExit);
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  /** Users that want only some of the threads are spread over them. */
  seatsFor(user: object, count: number): readonly Seat[] {
    const { seats } = this;
    if (count >= seats.length) return seats;
    const assigned =
      this.#assigned.get(user) ??
      Array.from({ length: count }, () => seats[this.#nextSeat++ % seats.length]);
    this.#assigned.set(user, assigned);
    return assigned;
  }

  /** Closes the pool once its tasks are done. */
  retire(): void {
    this.#isRetired = true;
    this.#closeIfUnused();
  }

  close(error: unknown = new Recalled()): Promise<void> {
    if (this.#closing !== undefined) return this.#closing;
    for (const seat of this.seats) {
      seat.thread?.prepareToStop();
      seat.close(error);
    }
    livePools.delete(this);
    if (livePools.size === 0) process.off('exit', prepareForExit);
    return (this.#closing = this.#piscina.destroy());
  }

  #closeIfUnused(): void {
    if (this.#isRetired && this.seats.every((seat) => seat.load === 0)) void this.close();
  }

  #onStart(threadId: number): void {
    const worker = this.#piscina.threads.find((thread) => thread.threadId === threadId);
    if (worker === undefined || this.isClosed) return;
    this.seats.find((seat) => seat.thread === undefined)?.fill(new Thread(this.#piscina, worker));
  }

  /** A worker that has exited no longer knows its id, so the living ones tell which it was. */
  #onEnd(ended: { readonly id: number }): void {
    const living = this.#piscina.threads.map((thread) => thread.threadId);
    for (const seat of this.seats) {
      const id = seat.thread?.id;
      if (id === ended.id || !living.includes(id!)) seat.thread = undefined;
    }
  }

  /** A worker that dies between tasks is replaced, unless it never got as far as being ready. */
  #onIdleError(error: unknown): void {
    if (this.#piscina.threads.length < this.seats.length) void this.close(cannotStart(error));
  }
}
