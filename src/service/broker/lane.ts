import type { Redis } from 'ioredis';
import { sessionKeys } from './keys.ts';
import type { Ticket } from './queue.ts';
import { script } from './script.ts';

/** Larger values slow the broker down, and hold up every other client. */
export const FRAME_BYTES = 512 * 1024;

/** The numbers are those that the scripts return. */
export const Status = {
  /** The consumer has left, or the split is done. */
  gone: 0,
  /** A later attempt owns the lane. */
  fenced: 1,
  /** The stream has no room, and the frame was not added. */
  full: 2,
  /** The consumer wants no further message yet. */
  spent: 3,
  open: 4,
} as const;

export type Status = (typeof Status)[keyof typeof Status];

const OWNED = `
  local session, frames = unpack(KEYS)
  local lane, attempt = ARGV[1], tonumber(ARGV[2])
  local owner, count, credit, room = unpack(redis.call('HMGET', session,
    lane .. ':owner', lane .. ':frames', lane .. ':credit', 'room'))
  if not credit then return { ${Status.gone} } end
  if tonumber(owner or 0) > attempt then return { ${Status.fenced} } end
  count, credit, room = tonumber(count or 0), tonumber(credit), tonumber(room)
  local function status() return credit > 0 and ${Status.open} or ${Status.spent} end`;

const claim = script<[status: Status, frames: number, order: Buffer, state: Buffer | null]>(
  'claim',
  `${OWNED}
  redis.call('HSET', session, lane .. ':owner', attempt)
  return { room > 0 and status() or ${Status.full}, count, unpack(redis.call('HMGET', session, lane, lane .. ':state')) }`,
);

const check = script<[Status]>(
  'check',
  `${OWNED}
  return { room > 0 and status() or ${Status.full} }`,
);

// The frame and the state that follows it go in together, and a frame that is sent again is ignored.
const append = script<[Status]>(
  'append',
  `${OWNED}
  local number, label, bytes, cost, state = tonumber(ARGV[3]), ARGV[4], ARGV[5], ARGV[6], ARGV[7]
  if number < count then return { status() } end
  if number > count or tonumber(owner) ~= attempt then return { ${Status.fenced} } end
  if room <= 0 then return { ${Status.full} } end
  redis.call('XADD', frames, '*', label, bytes)
  redis.call('PEXPIRE', frames, redis.call('PTTL', session))
  credit = credit - cost
  redis.call('HSET', session, 'room', room - #bytes, lane .. ':frames', count + 1, lane .. ':credit', credit)
  if state == '' then
    redis.call('HDEL', session, lane, lane .. ':owner', lane .. ':frames', lane .. ':credit', lane .. ':state')
  elseif state then
    redis.call('HSET', session, lane .. ':state', state)
  end
  return { status() }`,
);

const refuse = script<null>(
  'refuse',
  `
  if redis.call('EXISTS', KEYS[1]) == 0 then return end
  redis.call('HSET', KEYS[1], 'refusals', 1, 'refusal:' .. ARGV[1], ARGV[2])`,
);

export interface Claim {
  readonly status: Status;
  readonly order: Buffer;
  /** Where an earlier owner got to. */
  readonly state: Buffer | undefined;
}

/** A worker's end of a lane. Every call may be sent twice, as after a reconnect. */
export class LaneWriter {
  readonly #redis: Redis;
  readonly #keys: readonly string[];
  readonly #lane: number;
  readonly #attempt: number;
  #frames = 0;

  /** `attempt` grows each time that BullMQ hands out the ticket, so the latest holder wins. */
  constructor(redis: Redis, { session, lane }: Ticket, attempt: number) {
    this.#redis = redis;
    this.#keys = sessionKeys(session);
    this.#lane = lane;
    this.#attempt = attempt;
  }

  /** Null if the consumer has left. */
  plan(): Promise<Buffer | null> {
    return this.#redis.hgetBuffer(this.#keys[0], 'plan');
  }

  async refuse(worker: string, error: Buffer): Promise<void> {
    await refuse(this.#redis, this.#keys, worker, error);
  }

  async claim(): Promise<Claim> {
    const reply = await claim(this.#redis, this.#keys, this.#lane, this.#attempt);
    const [status, frames, order, state] = reply;
    this.#frames = frames;
    return { status, order, state: state ?? undefined };
  }

  async check(): Promise<Status> {
    return (await check(this.#redis, this.#keys, this.#lane, this.#attempt))[0];
  }

  /** Adds the frame of `message` that starts at `offset`. With no `state`, the message is the lane's last. */
  async append(message: Buffer, offset: number, state: Uint8Array | undefined): Promise<Status> {
    const isFinal = offset + FRAME_BYTES >= message.length;
    const label = [this.#lane, this.#frames, Number(offset === 0), Number(isFinal)].join(' ');
    const frame = [this.#frames, label, message.subarray(offset, offset + FRAME_BYTES)];
    const closing = isFinal ? [message.length, Buffer.from(state ?? [])] : [0];
    const who = [this.#lane, this.#attempt];
    const [status] = await append(this.#redis, this.#keys, ...who, ...frame, ...closing);
    if (status > Status.full) this.#frames++;
    return status;
  }
}
