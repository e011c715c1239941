import { packr } from '../checkpoint/packr.ts';
import { fromStorable, toStorable, Unstorable } from '../checkpoint/values.ts';
import { fromWire, toWire, type WireError } from '../engine/codec/wire-error.ts';
import { messageOf, MillraceError, summarizeCause } from '../errors.ts';
import type { Notes } from '../graph/journal.ts';
import type { Increment } from '../stats/tally.ts';
import type { Round } from './splitting/rounds.ts';
import type { Destination, Receipt } from './writing/receipts.ts';

// What consumers and workers say to each other. A change to any of it needs a new `PROTOCOL`.
export const PROTOCOL = 1;

/** A point in a split's elements, from which any worker can go on. */
export interface Place {
  /** How many elements lie before it. */
  readonly position: number;
  /** A checkpoint of the split's pipeline, or undefined for its start. */
  readonly state: Uint8Array | undefined;
  /** How many elements lie between the two. */
  readonly skip: number;
  /** Which elements have failed from the state on. A failure moves others, and need not recur. */
  readonly notes: Notes | undefined;
}

export interface StreamOrder {
  readonly kind: 'stream';
  readonly split: number;
  readonly round: Round;
  readonly from: Place;
  /** The elements before this position have been delivered once, and must come out as they did. */
  readonly replayUntil: number;
  /** How long a message that is not full waits for more elements. */
  readonly lingerMs: number;
}

export interface WriteOrder {
  readonly kind: 'write';
  readonly split: number;
  readonly epoch: number;
  readonly destination: Destination;
}

/** What a lane asks of a worker. */
export type Order = StreamOrder | WriteOrder;

/** What nodes have done since the last message that told, by their places in the pipeline. */
export type Tallies = readonly (readonly [place: number, increment: Increment])[];

interface Stretch {
  readonly tallies: Tallies;
  /** The checkpoint that follows it. */
  readonly state: Uint8Array;
  /** What a replay from its start must know. */
  readonly notes: Notes | undefined;
}

/** The message's body holds the elements. */
export interface Batch extends Stretch {
  readonly kind: 'batch';
}

/** One element that could not be made. */
export interface Failed extends Stretch {
  readonly kind: 'failure';
  readonly error: Uint8Array;
  readonly isDismissed: boolean;
  readonly isGap: boolean;
}

/** A lane's last message: the split is done, or cannot go on. */
export type Last =
  | { readonly kind: 'end'; readonly tallies?: Tallies; readonly receipt?: Receipt }
  | { readonly kind: 'fault'; readonly error: Uint8Array };

export type Head = Batch | Failed | Last;

export interface Message {
  readonly head: Head;
  readonly body: Buffer;
}

export const isLast = (head: Head): head is Last => head.kind === 'end' || head.kind === 'fault';

export const pack = (value: unknown): Buffer =>
  Buffer.from(packr().pack(toStorable(value, { takesClones: true })));

export const unpack = <T>(bytes: Uint8Array): T => fromStorable(packr().unpack(bytes)) as T;

const LENGTH_BYTES = 4;

/** The head comes last, so that the body's typed arrays lie where they were aligned. */
export function encodeMessage(head: Head, body: Uint8Array = new Uint8Array()): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32LE(body.length);
  return Buffer.concat([body, pack(head), length]);
}

export function decodeMessage(bytes: Buffer): Message {
  const length = bytes.readUInt32LE(bytes.length - LENGTH_BYTES);
  return { head: unpack(bytes.subarray(length, -LENGTH_BYTES)), body: bytes.subarray(0, length) };
}

export function packError(thrown: unknown): Buffer {
  try {
    return pack(toWire(thrown));
  } catch (error) {
    if (!(error instanceof Unstorable)) throw error;
    // Its cause has a property that only cloning keeps.
    const own = thrown instanceof MillraceError ? thrown : undefined;
    const { node, index, source, code = 'ERR_KERNEL' } = own ?? {};
    const cause = Object.assign(new Error(), summarizeCause(own?.cause ?? thrown));
    return pack(toWire(new MillraceError(code, messageOf(thrown), { node, index, source, cause })));
  }
}

export const unpackError = (bytes: Uint8Array): unknown => fromWire(unpack<WireError>(bytes));
