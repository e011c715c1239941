import { performance } from 'node:perf_hooks';
import { clearInterval, setInterval } from 'node:timers';
import { isDeepStrictEqual } from 'node:util';
import type { Worker } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { messageOf, MillraceError } from '../../errors.ts';
import { Beacon, prepareToStop } from '../../kernels/beacon.ts';
import { currentSettings, type Settings } from '../../remote/settings.ts';
import { piscina } from './piscina.ts';
import type { Envelope, KernelReference, Reply, Task } from './tasks.ts';
import { claim, issueTicket, type Ticket } from './tickets.ts';

export interface Dispatch {
  readonly task: Task;
  readonly kernels?: readonly KernelReference[];
  readonly transfer?: readonly ArrayBuffer[];
  /** The thread is ended if one of the task's calls blocks it for longer. */
  readonly timeoutMs?: number | undefined;
  readonly recall?: Recall | undefined;
}

/** Lets a task that has been waiting behind a long call be taken back. */
export interface Recall {
  isWanted(): boolean;
  onRecalled(): void;
}

/** The pool took the task back, through no fault of its own. It can simply be sent again. */
export class Recalled extends Error {}

/** The thread ended before it answered. That need not be this task's doing. */
export class ThreadLost extends Error {
  /** Which of a task's fused steps ran last. */
  readonly step: number;
  readonly hasTimedOut: boolean;

  constructor(cause: unknown, step: number, hasTimedOut: boolean) {
    super(messageOf(cause), { cause });
    this.step = step;
    this.hasTimedOut = hasTimedOut;
  }
}

interface Running {
  readonly owner: number;
  readonly timeoutMs: number | undefined;
  readonly sentAt: number;
  readonly recall: Recall | undefined;
  ticket: Ticket | undefined;
  abandonedAt: number | undefined;
}

const KERNELS_KEPT = 64;
const WATCH_MS = 50;
/** Covers a pause of the collector or of the machine, and the gaps between the thread's pulses. */
const TIMEOUT_GRACE_MS = 200;
/** How long a call that nobody waits for may keep its thread, and so the process, alive. */
const ABANDONED_GRACE_MS = 1000;

/** One worker of the pool, from its start to its end. */
export class Thread {
  readonly id: number;
  readonly #piscina: Piscina;
  readonly #worker: Worker;
  readonly #beacon = new Int32Array(new SharedArrayBuffer(Beacon.length * 4));
  #hasBeacon = false;
  #newestOwner = -1;
  #settings: Settings | undefined;
  /** The kernels that the worker holds, least recently used first. */
  readonly #kernels = new Set<number>();
  readonly #running = new Set<Running>();
  #watch: NodeJS.Timeout | undefined;
  #pulse = 0;
  #blockedSince = 0;
  #stoppedFor: 'timeout' | 'other' | undefined;

  /** @internal Keeps Piscina's types out of the declarations that users compile against. */
  constructor(pool: Piscina, worker: Worker) {
    this.id = worker.threadId;
    this.#piscina = pool;
    this.#worker = worker;
  }

  async run({ task, kernels = [], transfer, timeoutMs, recall }: Dispatch): Promise<Reply> {
    const { owner } = task;
    const ticket = recall && this.#running.size > 0 ? issueTicket(this.#beacon) : undefined;
    const running = {
      owner,
      timeoutMs,
      sentAt: performance.now(),
      recall,
      ticket,
      abandonedAt: undefined,
    };
    if (task.kind === 'close') this.#abandon(owner);
    this.#running.add(running);
    if (timeoutMs !== undefined || ticket !== undefined) this.#startWatching();
    const message = {
      task,
      ticket,
      settings: this.#changedSettings(owner),
      ...this.#news(kernels),
      [piscina().queueOptionsSymbol]: { threadId: this.id },
    };
    try {
      const reply = await this.#piscina.run(message, { transferList: transfer as never });
      // Piscina takes an uncaught null for the absence of an error.
      if (reply === null) throw new Error('null was thrown.');
      return reply;
    } catch (cause) {
      throw this.#explainLoss(cause);
    } finally {
      this.#running.delete(running);
      if (this.#running.size === 0) this.#stopWatching();
    }
  }

  /** Blocks until the worker can be ended safely. */
  prepareToStop(): void {
    this.#stoppedFor ??= 'other';
    prepareToStop(this.#beacon);
  }

  /** The environment is too slow to look at for every task. */
  #changedSettings(owner: number): Settings | undefined {
    if (owner <= this.#newestOwner) return undefined;
    this.#newestOwner = owner;
    const settings = currentSettings();
    return isDeepStrictEqual(settings, this.#settings) ? undefined : (this.#settings = settings);
  }

  #news(kernels: readonly KernelReference[]): Pick<Envelope, 'beacon' | 'learn' | 'forget'> {
    const learn = kernels.filter(({ id }) => {
      const isKnown = this.#kernels.delete(id);
      this.#kernels.add(id);
      return !isKnown;
    });
    const excess = this.#kernels.size - Math.max(KERNELS_KEPT, kernels.length);
    const forget = excess > 0 ? [...this.#kernels].slice(0, excess) : [];
    for (const id of forget) this.#kernels.delete(id);
    const beacon = this.#hasBeacon ? undefined : this.#beacon;
    this.#hasBeacon = true;
    return { beacon, learn, forget };
  }

  #explainLoss(cause: unknown): Error {
    if (this.#stoppedFor === 'other') return new Recalled();
    if (this.#beacon[Beacon.pulse] === 0) return cannotStart(cause);
    return new ThreadLost(cause, this.#beacon[Beacon.step], this.#stoppedFor === 'timeout');
  }

  #abandon(owner: number): void {
    const abandoned = [...this.#running].filter((running) => running.owner === owner);
    if (abandoned.length === 0) return;
    for (const running of abandoned) running.abandonedAt = performance.now();
    this.#startWatching();
  }

  #startWatching(): void {
    if (this.#watch !== undefined) return;
    this.#blockedSince = performance.now();
    this.#watch = setInterval(() => this.#check(), WATCH_MS).unref();
  }

  #stopWatching(): void {
    clearInterval(this.#watch);
    this.#watch = undefined;
  }

  #check(): void {
    const now = performance.now();
    this.#recallWaiting(now);
    const pulse = Atomics.load(this.#beacon, Beacon.pulse);
    const running = [...this.#running];
    const limits = running.flatMap(({ timeoutMs }) => timeoutMs ?? []);
    const isTimed = limits.length > 0 && Atomics.load(this.#beacon, Beacon.untimed) === 0;
    if (pulse !== this.#pulse || pulse === 0 || !isTimed) this.#blockedSince = now;
    this.#pulse = pulse;
    if (isTimed && now - this.#blockedSince > Math.max(...limits) + TIMEOUT_GRACE_MS) {
      this.#stop('timeout');
    }
    // Tasks start in order, so it is the oldest that the others wait for.
    if (now - (running[0].abandonedAt ?? now) > ABANDONED_GRACE_MS) this.#stop('other');
  }

  #recallWaiting(now: number): void {
    for (const running of this.#running) {
      const { ticket, recall, sentAt } = running;
      if (ticket === undefined || now - sentAt < WATCH_MS || !recall?.isWanted()) continue;
      running.ticket = undefined;
      if (claim(this.#beacon, ticket)) recall.onRecalled();
    }
  }

  #stop(reason: 'timeout' | 'other'): void {
    this.#stoppedFor ??= reason;
    this.#stopWatching();
    this.prepareToStop();
    void this.#worker.terminate();
  }
}

export function cannotStart(cause: unknown): MillraceError {
  return new MillraceError(
    'ERR_WORKER_LOST',
    `A pool thread could not start: ${messageOf(cause)}. ` +
      'If millrace is bundled, mark it as external. { threads: 0 } runs without the pool.',
    { cause },
  );
}
