import type { Frame } from '../broker/session.ts';
import { decodeMessage, isLast, type Message } from '../wire.ts';

export interface Arrival extends Message {
  readonly bytes: number;
}

/** A consumer's end of a lane: the messages that have arrived whole and have not been used yet. */
export class Inbox {
  readonly lane: number;
  readonly split: number;
  /** The bytes that it may hold before its worker has to wait. */
  readonly window: number;
  readonly messages: Arrival[] = [];
  /** Its last message has arrived, so it needs no worker any more. */
  isComplete = false;
  #frames = 0;
  #partial: Buffer[] = [];
  #freed = 0;

  constructor(lane: number, split: number, window: number) {
    this.lane = lane;
    this.split = split;
    this.window = window;
  }

  /** False if a frame before this one is missing. */
  add({ number, isFirst, isFinal, bytes }: Frame): boolean {
    if (number !== this.#frames++) return false;
    if (isFirst) this.#partial = [];
    this.#partial.push(bytes);
    if (!isFinal) return true;
    // A copy even of one frame, which may be a view of all that the socket read with it.
    const whole = Buffer.concat(this.#partial.splice(0));
    const message = decodeMessage(whole);
    this.messages.push({ ...message, bytes: whole.length });
    this.isComplete = isLast(message.head);
    return true;
  }

  /** Is done with the first message. Gives the credit that is now worth granting, if any. */
  shift(): number {
    this.#freed += this.messages.shift()!.bytes;
    const credit = this.#freed < this.window / 4 || this.isComplete ? 0 : this.#freed;
    this.#freed -= credit;
    return credit;
  }
}
