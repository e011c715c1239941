import { once } from 'node:events';
import { clearInterval, setInterval } from 'node:timers';
import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError } from '../../errors.ts';
import { mayPass, type Connection } from '../broker/broker.ts';
import { ticketId } from '../broker/queue.ts';
import { lostKeys, Session, type Fleet, type Terms } from '../broker/session.ts';
import { pack, unpackError, type Order } from '../wire.ts';
import { Inbox } from './inbox.ts';
import { Trouble } from './trouble.ts';

const BEAT_MS = 250;
const RETRY_MS = 200;
/** For what is more likely a mistake than an outage: a broker that was never there, or a refusal. */
const SHORT_PATIENCE_MS = 2000;
const LEAVING_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What keeps a link company in the broker. */
export interface Companion {
  /** Runs for as long as a session does. What it throws ends that. */
  attend(connection: Connection, signal: AbortSignal): Promise<void>;
  leave(connection: Connection, hasFinished: boolean): Promise<void>;
  readonly trouble: Trouble;
}

export interface LinkParts {
  readonly terms: Terms;
  /** Shared by the links of one dataset. */
  readonly history: { hasJoined: boolean };
  /** Whether a session with this consumer's index is a dead predecessor's. */
  readonly evicts: boolean;
  readonly companion?: Companion | undefined;
  /** The fleet's size is known anew, or every lane has been lost. */
  readonly onChange: () => void;
}

/** A consumer's lanes, through one session after another. When a session breaks, all of them vanish. */
export class Link {
  /** By split. */
  readonly inboxes = new Map<number, Inbox>();
  /** Those that have a message, in the order of their turns. */
  readonly ready = new Set<Inbox>();
  /** How many splits the fleet can run at once. */
  slots = 0;
  /** The size of the largest message so far. */
  largest = 0;
  readonly #parts: LinkParts;
  readonly #lanes = new Map<number, Inbox>();
  /** The lanes that have had their last message since the beat before last. Workers may still hold their tickets. */
  #ended: [earlier: number[], later: number[]] = [[], []];
  /** Those of broken sessions, which only a worker or a later session can remove. */
  #tickets: string[] = [];
  #nextLane = 0;
  readonly #outage = new Trouble();
  readonly #shortage = new Trouble();
  #fault: { readonly error: unknown } | undefined;
  #live: { readonly session: Session; readonly end: (error: unknown) => void } | undefined;
  #former: string | undefined;
  #hasFinished = false;
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  #wake: (() => void) | undefined;

  constructor(parts: LinkParts) {
    this.#parts = parts;
    this.#running = this.#run();
  }

  get isLive(): boolean {
    return this.#live !== undefined;
  }

  /** Only while it is live. */
  open(order: Order, window: number): void {
    const { session, end } = this.#live!;
    const inbox = new Inbox(this.#nextLane++, order.split, window);
    this.inboxes.set(order.split, inbox);
    this.#lanes.set(inbox.lane, inbox);
    session.open(inbox.lane, pack(order), window).catch(end);
  }

  /** Is done with an inbox's first message, and sends it to the back of the line. */
  shift(inbox: Inbox): void {
    const credit = inbox.shift();
    const { session, end } = this.#live!;
    if (credit > 0) session.grant(inbox.lane, credit).catch(end);
    this.ready.delete(inbox);
    if (inbox.messages.length > 0) this.ready.add(inbox);
  }

  /** Is done with a split. */
  forget(split: number): void {
    const inbox = this.inboxes.get(split);
    this.inboxes.delete(split);
    if (inbox !== undefined) this.ready.delete(inbox);
  }

  /** Resolves when there may be something new, and rejects if there is no hope of that. */
  async wait(): Promise<void> {
    this.#closing.signal.throwIfAborted();
    const troubles = [this.#outage, this.#shortage, this.#parts.companion?.trouble];
    const fault = this.#fault ?? troubles.find((trouble) => trouble?.overdue)?.overdue;
    if (fault !== undefined) throw fault.error;
    await keepingAlive(new Promise<void>((resolve) => (this.#wake = resolve)));
  }

  notify(): void {
    if (!this.#closing.signal.aborted) this.#parts.onChange();
    this.#wake?.();
  }

  /** Removes this consumer's keys, if the broker can be reached. Never rejects. */
  close(hasFinished: boolean): Promise<void> {
    this.#hasFinished ||= hasFinished;
    this.#closing.abort();
    this.#wake?.();
    return keepingAlive(this.#running);
  }

  async #run(): Promise<void> {
    const { terms, history } = this.#parts;
    const { signal } = this.#closing;
    while (!signal.aborted && this.#fault === undefined) {
      try {
        await this.#attend(await Session.connect(terms));
      } catch (thrown) {
        const error = terms.broker.explain(thrown);
        const patience = history.hasJoined ? Infinity : SHORT_PATIENCE_MS;
        if (mayPass(error)) this.#outage.observe(error, Math.min(patience, terms.timeoutMs));
        else this.#fault = { error };
        this.#shortage.clear();
        this.notify();
        await sleep(RETRY_MS, undefined, { signal, ref: false }).catch(() => undefined);
      }
    }
  }

  /** Resolves once the link is closed, and rejects if the session breaks first. */
  async #attend(session: Session): Promise<void> {
    const { history, evicts, companion } = this.#parts;
    const over = new AbortController();
    const signal = AbortSignal.any([over.signal, this.#closing.signal]);
    const end = (error: unknown): void => over.abort(error);
    try {
      if (signal.aborted) return;
      await session.join(this.#former, evicts && this.#former === undefined);
      this.#former = session.id;
      history.hasJoined = true;
      this.#outage.overdue = undefined;
      this.#noteFleet(await session.beat());
      if (signal.aborted) return;
      this.#live = { session, end };
      this.#read(session, signal).catch(end);
      this.#beat(session, signal).catch(end);
      companion?.attend(session.connection, signal).catch(end);
      const ending = once(signal, 'abort');
      this.notify();
      await ending;
      over.signal.throwIfAborted();
    } catch (error) {
      // A connection that has failed would only make the next session wait.
      if (!(error instanceof MillraceError)) session.disconnect();
      throw error;
    } finally {
      await this.#leave(session);
    }
  }

  async #leave(session: Session): Promise<void> {
    const lanes = [...this.#lanes.keys(), ...this.#ended.flat()];
    this.#tickets.push(...lanes.map((lane) => ticketId(session.id, lane)));
    this.#ended = [[], []];
    this.#live = undefined;
    for (const held of [this.inboxes, this.ready, this.#lanes]) held.clear();
    const companion = this.#closing.signal.aborted ? this.#parts.companion : undefined;
    const leaving: Promise<void>[] = [
      session.leave(this.#tickets).then(() => void (this.#tickets = [])),
    ];
    if (companion) leaving.push(companion.leave(session.connection, this.#hasFinished));
    // Whatever this leaves behind lapses.
    const patience = sleep(LEAVING_MS, undefined, { ref: false });
    await Promise.race([Promise.allSettled(leaving), patience]);
    session.disconnect();
  }

  async #read(session: Session, signal: AbortSignal): Promise<void> {
    for (;;) {
      const frames = await session.read();
      if (signal.aborted) return;
      for (const frame of frames) {
        const inbox = this.#lanes.get(frame.lane);
        if (!inbox?.add(frame)) throw lostKeys(this.#parts.terms.broker);
        if (frame.isFinal) this.#noteArrival(inbox);
      }
      if (frames.length > 0) this.#outage.clear();
      this.#wake?.();
    }
  }

  #noteArrival(inbox: Inbox): void {
    this.largest = Math.max(this.largest, inbox.messages.at(-1)!.bytes);
    if (this.inboxes.get(inbox.split) === inbox) this.ready.add(inbox);
    if (!inbox.isComplete) return;
    this.#lanes.delete(inbox.lane);
    this.#ended[1].push(inbox.lane);
  }

  async #beat(session: Session, signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(BEAT_MS, undefined, { signal, ref: false });
      const fleet = await session.beat();
      if (signal.aborted) return;
      this.#outage.clear();
      this.#ended = [this.#ended[1], []];
      this.#noteFleet(fleet);
      this.notify();
    }
  }

  #noteFleet({ slots, refusal }: Fleet): void {
    const { broker, timeoutMs } = this.#parts.terms;
    this.slots = slots;
    if (slots > 0 || this.#lanes.size === 0) return this.#shortage.clear();
    if (refusal !== undefined) {
      return this.#shortage.observe(unpackError(refusal), Math.min(timeoutMs, SHORT_PATIENCE_MS));
    }
    const message =
      `No worker has come to the broker at ${broker.name} in ${timeoutMs / 1000} s. Start one ` +
      'with: millrace worker --redis URL --kernels DIRECTORY. To wait for longer, raise timeoutMs.';
    this.#shortage.observe(new MillraceError('ERR_TIMEOUT', message), timeoutMs);
  }
}

/** A session's sockets do not keep the process alive, so somebody who waits for it has to. */
function keepingAlive<T>(waiting: Promise<T>): Promise<T> {
  const timer = setInterval(() => undefined, LONGEST_TIMER_MS);
  return waiting.finally(() => clearInterval(timer));
}
