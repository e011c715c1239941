import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { mayPass, type Broker } from '../broker/broker.ts';
import { FRAME_BYTES, Status, type LaneWriter } from '../broker/lane.ts';
import { encodeMessage, isLast, type Head } from '../wire.ts';

/** A lane that has been full for long is looked at less often. */
const POLL_MS = { least: 2, most: 250 };

/** Why a worker stops short of the end of a split. */
export class Interruption extends Error {
  readonly outcome: 'gone' | 'fenced' | 'stalled' | 'draining';

  constructor(outcome: Interruption['outcome']) {
    super(`The worker has left this split: ${outcome}.`);
    this.outcome = outcome;
  }
}

export interface OutboxParts {
  readonly broker: Broker;
  readonly lane: LaneWriter;
  /** Aborted with an `Interruption`. */
  readonly controller: AbortController;
  /** It has begun or ceased to wait for its consumer. */
  readonly onWait: () => void;
}

/** Sends a split's messages, as fast as its consumer and the broker have room for them. */
export class Outbox {
  /** Set while it waits for room. */
  waitingSince: number | undefined;
  readonly signal: AbortSignal;
  readonly #parts: OutboxParts;
  #status: Status;

  constructor(parts: OutboxParts, status: Status) {
    this.signal = parts.controller.signal;
    this.#parts = parts;
    this.#status = status;
  }

  /** Resolves once the consumer wants another message. */
  ready(): Promise<void> {
    return this.#waitFor(Status.open);
  }

  async send(head: Head, body?: Uint8Array): Promise<void> {
    const message = encodeMessage(head, body);
    const state = isLast(head) ? undefined : head.state;
    for (let offset = 0; offset < message.length;) {
      await this.#waitFor(Status.spent);
      this.#status = await this.#ask(this.#parts.lane.append(message, offset, state));
      if (this.#status !== Status.full) offset += FRAME_BYTES;
    }
  }

  /** Stops the split if its lane is no longer this worker's, and then rejects. */
  async verify(): Promise<void> {
    await this.#ask(this.#parts.lane.check());
  }

  async #waitFor(least: Status): Promise<void> {
    this.signal.throwIfAborted();
    if (this.#status >= least) return;
    const { lane, onWait } = this.#parts;
    const since = (this.waitingSince = performance.now());
    onWait();
    try {
      while (this.#status < least) {
        const delay = Math.min(POLL_MS.most, POLL_MS.least + (performance.now() - since) / 8);
        await sleep(delay, undefined, { signal: this.signal });
        this.#status = await this.#ask(lane.check());
      }
    } finally {
      this.waitingSince = undefined;
    }
  }

  async #ask(call: Promise<Status>): Promise<Status> {
    const { broker, controller } = this.#parts;
    const status = await call.catch((thrown: unknown) => {
      // A broker that is out of memory, or still starting, is as good as full.
      const error = broker.explain(thrown);
      if (mayPass(error)) return Status.full;
      throw error;
    });
    if (status === Status.gone) controller.abort(new Interruption('gone'));
    if (status === Status.fenced) controller.abort(new Interruption('fenced'));
    this.signal.throwIfAborted();
    return status;
  }
}
