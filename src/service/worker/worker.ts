import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Job, Worker as QueueWorker } from 'bullmq';
import type { Redis } from 'ioredis';
import { resolveThreads } from '../../engine/pool/shared-pool.ts';
import { MillraceError } from '../../errors.ts';
import { Broker } from '../broker/broker.ts';
import { announceWorker } from '../broker/fleet.ts';
import { PREFIX, QUEUE } from '../broker/keys.ts';
import { bullmq } from '../broker/packages.ts';
import { tidyQueue, type Ticket } from '../broker/queue.ts';
import { Errand, MOST_LOSSES, type Workshop } from './errand.ts';
import { Plans } from './plans.ts';
import { settle, STALL_MS } from './settle.ts';

export interface WorkerOptions {
  readonly redis: string;
  readonly kernels: string;
  readonly allowInline?: boolean | undefined;
  readonly threads?: number | undefined;
  /** How many splits to run at once. */
  readonly slots?: number | undefined;
  /** For each split. */
  readonly memoryBudget?: number | undefined;
  /** How long a silent worker keeps its splits. */
  readonly leaseMs?: number | undefined;
  readonly log: (message: string) => void;
}

const DEFAULT_LEASE_MS = 10_000;
const DEFAULT_MEMORY_BUDGET = 64 * 1024 * 1024;
/** With two, the threads have work while a split starts or ends. */
const FEWEST_SLOTS = 2;
const THREADS_PER_SLOT = 4;
/** A split that waits for its consumer takes no slot, and keeps what it has read ahead. Up to this many do. */
const MOST_WAITING = 16;
const RETRY_MS = 250;
const LONGEST_BEAT_MS = 1000;
/** BullMQ waits for a ticket for this long at a time, on a copy of the connection. */
const LONGEST_BLOCK_MS = 10_000;

/** Takes splits from the broker and runs them, until it is drained. */
export class ServiceWorker {
  readonly slots: number;
  readonly threads: number;
  readonly #workshop: Workshop;
  readonly #queue: QueueWorker<Ticket>;
  readonly #leaseMs: number;
  readonly #log: (message: string) => void;
  readonly #errands = new Map<Errand, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #fetching: Promise<void>;
  #isDraining = false;
  #wake: (() => void) | undefined;
  #lastComplaint: string | undefined;

  private constructor(broker: Broker, redis: Redis, options: WorkerOptions) {
    const {
      allowInline = false,
      leaseMs = DEFAULT_LEASE_MS,
      memoryBudget = DEFAULT_MEMORY_BUDGET,
    } = options;
    this.threads = resolveThreads(options.threads);
    this.slots =
      options.slots ?? Math.max(FEWEST_SLOTS, Math.ceil(this.threads / THREADS_PER_SLOT));
    this.#leaseMs = leaseMs;
    this.#log = options.log;
    this.#workshop = {
      id: randomUUID(),
      name: `${hostname()}:${process.pid}`,
      broker,
      redis,
      plans: new Plans({ kernels: resolve(options.kernels), allowInline }),
      options: { threads: this.threads, memoryBudget },
      onWait: () => this.#wake?.(),
      onRefusal: (error) => this.#complain(error),
    };
    this.#queue = new (bullmq().Worker)<Ticket>(QUEUE, null, {
      connection: redis,
      prefix: PREFIX,
      lockDuration: leaseMs,
      stalledInterval: Math.ceil(leaseMs / 4),
      maxStalledCount: MOST_LOSSES,
      runRetryDelay: RETRY_MS,
    });
    this.#queue.on('error', (error) => this.#complain(error));
    redis.on('ready', () => {
      this.#lastComplaint = undefined;
      this.#log(`Connected to ${broker.name} again.`);
    });
    this.#fetching = this.#fetch();
    void this.#keepBeating();
  }

  /** Resolves once consumers can see it. A broker that is not there at the start is an error. */
  static async start(options: WorkerOptions): Promise<ServiceWorker> {
    const broker = new Broker(options.redis);
    if (!statSync(options.kernels, { throwIfNoEntry: false })?.isDirectory()) {
      throw new MillraceError(
        'ERR_NOT_FOUND',
        `There is no folder of kernels at ${resolve(options.kernels)}.`,
      );
    }
    resolveThreads(options.threads);
    bullmq();
    const silenceMs = LONGEST_BLOCK_MS + (options.leaseMs ?? DEFAULT_LEASE_MS);
    const redis = await broker.connectForGood(RETRY_MS, silenceMs);
    const worker = new ServiceWorker(broker, redis, options);
    try {
      await worker.#announce();
      await worker.#queue.startStalledCheckTimer();
      return worker;
    } catch (error) {
      await worker.drain();
      throw broker.explain(error);
    }
  }

  get brokerName(): string {
    return this.#workshop.broker.name;
  }

  /** Takes no more splits, hands back those that it streams, and finishes those that it writes. */
  async drain(): Promise<void> {
    const { redis } = this.#workshop;
    this.#isDraining = true;
    this.#wake?.();
    for (const errand of this.#errands.keys()) errand.drain();
    await this.#whileReachable(Promise.all(this.#errands.values()));
    this.#closing.abort();
    await this.#queue.close(true);
    // A ticket that was on its way is handed back too.
    const leaving = Promise.race([this.#fetching, sleep(RETRY_MS, undefined, { ref: false })])
      .then(() => Promise.all(this.#errands.values()))
      .then(() => this.#announce(0))
      .then(() => tidyQueue(redis));
    await this.#whileReachable(leaving.catch(() => undefined));
    for (const errand of this.#errands.keys()) errand.interrupt('draining');
    redis.disconnect();
  }

  /** With no broker there is nothing to hand back, and the leases lapse. */
  async #whileReachable(work: Promise<unknown>): Promise<void> {
    const done = work.then(() => true);
    const { redis } = this.#workshop;
    while (redis.status === 'ready') {
      if (await Promise.race([done, sleep(RETRY_MS, false, { ref: false })])) return;
    }
  }

  /** BullMQ's own loop would give a slot to a split that only waits. */
  async #fetch(): Promise<void> {
    while (!this.#isDraining) {
      if (!this.#hasRoom()) {
        await new Promise<void>((wake) => (this.#wake = wake));
        continue;
      }
      try {
        const job = await this.#queue.getNextJob(randomUUID());
        if (job !== undefined) this.#begin(job);
      } catch (error) {
        this.#complain(error);
        await sleep(RETRY_MS);
      }
    }
  }

  #hasRoom(): boolean {
    const errands = [...this.#errands.keys()];
    const waiting = errands.filter(({ outbox }) => outbox?.waitingSince !== undefined);
    if (errands.length - waiting.length >= this.slots) return false;
    if (errands.length < this.slots + MOST_WAITING) return true;
    const limit = performance.now() - STALL_MS;
    const stalled = waiting.find(({ outbox }) => outbox!.waitingSince! < limit);
    stalled?.interrupt('stalled');
    return false;
  }

  #begin(job: Job<Ticket>): void {
    const errand = new Errand(job, this.#workshop);
    if (this.#isDraining) errand.drain();
    const finished = errand
      .run()
      .catch((error: unknown) => (this.#complain(error), 'refused' as const))
      .then((outcome) => settle(job, outcome))
      // The lease has been lost, and with it the say over the ticket.
      .catch(() => undefined)
      .then(() => {
        this.#errands.delete(errand);
        this.#wake?.();
      });
    this.#errands.set(errand, finished);
  }

  async #keepBeating(): Promise<void> {
    const { signal } = this.#closing;
    const interval = Math.min(LONGEST_BEAT_MS, this.#leaseMs / 4);
    while (await sleep(interval, true, { signal }).catch(() => false)) {
      await this.#beat().catch((error: unknown) => this.#complain(error));
      this.#wake?.();
    }
  }

  /** Renews the leases, and stops what has lost its lane even if its kernel never returns. */
  async #beat(): Promise<void> {
    const errands = [...this.#errands.keys()];
    const [ids, tokens] = [errands.map(({ job }) => job.id!), errands.map(({ job }) => job.token!)];
    await Promise.all([
      this.#announce(),
      errands.length > 0
        ? this.#queue.extendJobLocks(ids, tokens, this.#leaseMs)
        : tidyQueue(this.#workshop.redis),
      Promise.allSettled(errands.flatMap(({ outbox }) => outbox?.verify() ?? [])),
    ]);
  }

  #announce(lifeMs = this.#leaseMs): Promise<null> {
    const { redis, id } = this.#workshop;
    return announceWorker(redis, { id, slots: this.slots }, lifeMs);
  }

  /** An outage or a refusal repeats many times a second, and is logged once. */
  #complain(thrown: unknown): void {
    const { message } = this.#workshop.broker.explain(thrown);
    if (message !== this.#lastComplaint && !this.#closing.signal.aborted) this.#log(message);
    this.#lastComplaint = message;
  }
}
