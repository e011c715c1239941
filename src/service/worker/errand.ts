import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import type { IteratorOptions } from '../../engine/pass.ts';
import { messageOf, MillraceError } from '../../errors.ts';
import { mayPass, type Broker } from '../broker/broker.ts';
import { LaneWriter, Status } from '../broker/lane.ts';
import type { Ticket } from '../broker/queue.ts';
import type { Splits } from '../splitting/splits.ts';
import { packError, unpack, type Last, type Order } from '../wire.ts';
import { Interruption, Outbox } from './outbox.ts';
import type { Plans } from './plans.ts';
import { streamSplit } from './stream-split.ts';
import { writeSplit } from './write-split.ts';

/** A split that has been on this many workers when they vanished is taken for the cause. */
export const MOST_LOSSES = 10;

export type Outcome = Interruption['outcome'] | 'done' | 'refused';

/** What a worker's errands share. */
export interface Workshop {
  readonly id: string;
  readonly name: string;
  readonly broker: Broker;
  readonly redis: Redis;
  readonly plans: Plans;
  readonly options: IteratorOptions;
  readonly onWait: () => void;
  readonly onRefusal: (error: MillraceError) => void;
}

/** One attempt at one lane. */
export class Errand {
  readonly job: Job<Ticket>;
  outbox: Outbox | undefined;
  readonly #workshop: Workshop;
  readonly #lane: LaneWriter;
  readonly #controller = new AbortController();
  #isWriting = false;

  constructor(job: Job<Ticket>, workshop: Workshop) {
    this.job = job;
    this.#workshop = workshop;
    this.#lane = new LaneWriter(workshop.redis, job.data, job.attemptsStarted);
  }

  interrupt(outcome: Interruption['outcome']): void {
    this.#controller.abort(new Interruption(outcome));
  }

  /** Another worker can go on with a stream from its last message, but would begin a shard again. */
  drain(): void {
    if (!this.#isWriting) this.interrupt('draining');
  }

  /** Rejects only if the broker refuses a command. */
  async run(): Promise<Outcome> {
    const { signal } = this.#controller;
    try {
      return await this.#attempt();
    } catch (error) {
      if (signal.aborted) return (signal.reason as Interruption).outcome;
      return this.#refuse(error);
    }
  }

  async #attempt(): Promise<Outcome> {
    const { broker, onWait } = this.#workshop;
    const splits = await this.#loadPlan();
    if (splits === undefined) return 'gone';
    const { status, order, state } = await this.#explained(this.#lane.claim());
    if (status === Status.gone) return 'gone';
    if (status === Status.fenced) return 'fenced';
    if (status !== Status.open) return 'stalled';
    const controller = this.#controller;
    const outbox = (this.outbox = new Outbox(
      { broker, lane: this.#lane, controller, onWait },
      status,
    ));
    const last = await this.#carryOut(splits, unpack<Order>(order), state, outbox).catch(
      (error: unknown): Last => ({ kind: 'fault', error: packError(error) }),
    );
    await outbox.send(last);
    return 'done';
  }

  async #carryOut(
    splits: Splits,
    order: Order,
    state: Buffer | undefined,
    outbox: Outbox,
  ): Promise<Last> {
    outbox.signal.throwIfAborted();
    if (this.job.stalledCounter >= MOST_LOSSES) {
      const message = `Split ${order.split} was on ${MOST_LOSSES} workers when they died or froze. It may be the cause.`;
      throw new MillraceError('ERR_WORKER_LOST', message);
    }
    const { node } = splits.at(order.split);
    const { options } = this.#workshop;
    if (order.kind === 'stream') {
      return { kind: 'end', tallies: await streamSplit(node, order, state, outbox, options) };
    }
    this.#isWriting = true;
    return { kind: 'end', receipt: await writeSplit(node, order, outbox, options) };
  }

  /** Undefined if the consumer has left. */
  async #loadPlan(): Promise<Splits | undefined> {
    const { plans } = this.#workshop;
    const hash = this.job.data.plan;
    const known = plans.recall(hash);
    if (known !== undefined) return known;
    const bytes = await this.#explained(this.#lane.plan());
    return bytes === null ? undefined : plans.admit(hash, bytes);
  }

  #explained<T>(reply: Promise<T>): Promise<T> {
    return reply.catch((error: unknown) => Promise.reject(this.#workshop.broker.explain(error)));
  }

  /** The consumer fails with this once every worker has refused. */
  async #refuse(thrown: unknown): Promise<Outcome> {
    const { id, name, onRefusal } = this.#workshop;
    const own = thrown instanceof MillraceError ? thrown : undefined;
    if (own !== undefined && mayPass(own)) return 'stalled';
    const message = `The worker ${name} refuses the job. ${messageOf(thrown)}`;
    const error = new MillraceError(
      own?.code ?? 'ERR_INVALID_ARGUMENT',
      message,
      own ?? { cause: thrown },
    );
    onRefusal(error);
    await this.#lane.refuse(id, packError(error));
    return 'refused';
  }
}
