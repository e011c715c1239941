import { performance } from 'node:perf_hooks';
import { clearInterval, setInterval } from 'node:timers';
import type { Reply } from './tasks.ts';
import type { Dispatch, Thread } from './thread.ts';

/** A thread that has answered nothing for this long is given no more work while another can take it. */
const STALL_MS = 250;

/** A place in the pool. Tasks are given to seats, which outlast the threads that fill them. */
export class Seat {
  /** The tasks of all iterators that it has not answered yet. */
  load = 0;
  thread: Thread | undefined;
  readonly #onIdle: () => void;
  #progressAt = 0;
  #vacancy: Vacancy | undefined;
  #closedBy: { readonly error: unknown } | undefined;

  constructor(onIdle: () => void) {
    this.#onIdle = onIdle;
  }

  get isStalled(): boolean {
    return this.load > 0 && performance.now() - this.#progressAt > STALL_MS;
  }

  async run(dispatch: Dispatch): Promise<Reply> {
    if (this.load++ === 0) this.#progressAt = performance.now();
    try {
      while (this.thread === undefined) {
        if (this.#closedBy !== undefined) throw this.#closedBy.error;
        await (this.#vacancy ??= new Vacancy()).filled;
      }
      return await this.thread.run(dispatch);
    } finally {
      this.#progressAt = performance.now();
      if (--this.load === 0) this.#onIdle();
    }
  }

  /** Gives up an owner's work here. */
  async cancel(owner: number): Promise<void> {
    if (this.thread === undefined && this.load === 0) return;
    // A thread that is lost has let go of everything.
    await this.run({ task: { kind: 'close', owner } }).catch(() => {});
  }

  fill(thread: Thread): void {
    this.thread = thread;
    this.#endVacancy();
  }

  /** No thread will come. Tasks that wait for one, now or later, fail with `error`. */
  close(error: unknown): void {
    this.thread = undefined;
    this.#closedBy = { error };
    this.#endVacancy();
  }

  #endVacancy(): void {
    this.#vacancy?.end();
    this.#vacancy = undefined;
  }
}

/** The wait for a new thread. A worker that is starting does not keep the process alive, so this does. */
class Vacancy {
  end!: () => void;
  readonly filled = new Promise<void>((resolve) => {
    const keepAlive = setInterval(() => {}, 60_000);
    this.end = () => {
      clearInterval(keepAlive);
      resolve();
    };
  });
}
