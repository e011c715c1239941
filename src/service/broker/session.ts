import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { MillraceError, show } from '../../errors.ts';
import type { PackedPlan } from '../plan.ts';
import { Outage, type Broker, type Connection } from './broker.ts';
import { FLEET, jobKey, PREFIX, QUEUE, SESSION, sessionKeys } from './keys.ts';
import { bullmq } from './packages.ts';
import { ticketId, tidyQueue, type Ticket } from './queue.ts';
import { NOW, script } from './script.ts';

/** The frames that the broker holds for one consumer, however many lanes it has. */
const BUFFER_BYTES = 16 * 1024 * 1024;
/** A smaller broker still has room for several consumers. */
const BUFFERS_IN_MEMORY = 16;
/** What a frame may overshoot by, and what BullMQ needs to keep its leases. */
const HEADROOM_BYTES = 2 * 1024 * 1024;
const LONGEST_BLOCK_MS = 1000;
/** A connection that is silent for longer is given up, and another is tried. */
const ANSWER_MS = { least: 3000, most: 15_000 };
const FRAMES_PER_READ = 256;
/** A worker lets go of a finished lane's ticket a moment after its last frame. */
const REMOVALS = 10;
const REMOVAL_MS = 15;

export interface Terms {
  readonly broker: Broker;
  readonly job: string;
  /** Stands for all that the job's consumers must agree on. */
  readonly identity: string;
  /** The consumer's index. */
  readonly seat: number;
  readonly epoch: bigint;
  readonly plan: PackedPlan;
  readonly timeoutMs: number;
  /** For how long the keys outlive a consumer that was killed. */
  readonly lifeMs: number;
}

export interface Frame {
  readonly lane: number;
  /** Counts the lane's frames from 0. */
  readonly number: number;
  /** A new owner starts the message again that the last one left unfinished. */
  readonly isFirst: boolean;
  readonly isFinal: boolean;
  readonly bytes: Buffer;
}

export interface Fleet {
  /** How many splits the live workers can run at once, leaving out those that refuse the plan. */
  readonly slots: number;
  /** Why a live worker refuses it. */
  readonly refusal: Buffer | undefined;
}

const patienceOf = ({ timeoutMs }: Terms): number =>
  Math.max(ANSWER_MS.least, Math.min(ANSWER_MS.most, timeoutMs));

export const lostKeys = ({ name }: Broker): Outage =>
  new Outage('ERR_DATA_LOSS', `The broker at ${name} keeps losing this job's keys.`);

const join = script<number>(
  'join',
  `
  local job, session = unpack(KEYS)
  local prefix, id, former, evicts, seat, identity, epoch, life, room, plan = unpack(ARGV)
  local isSame = redis.call('HGET', job, 'identity') == identity
  local fields = redis.call('HGETALL', job)
  for i = 1, #fields, 2 do
    local other = fields[i]
    if other ~= 'identity' then
      if other == former or (isSame and evicts == '1' and fields[i + 1] == seat) then
        redis.call('UNLINK', prefix .. other, prefix .. other .. ':frames')
      end
      if redis.call('EXISTS', prefix .. other) == 0 then redis.call('HDEL', job, other)
      elseif not isSame then return 0 end
    end
  end
  redis.call('HSET', job, 'identity', identity, id, seat)
  redis.call('HSET', session, 'plan', plan, 'epoch', epoch, 'room', room)
  redis.call('PEXPIRE', session, life)
  if redis.call('PTTL', job) < tonumber(life) then redis.call('PEXPIRE', job, life) end
  return 1`,
);

const beat = script<[slots: number, refusal?: Buffer] | null>(
  'beat',
  `${NOW}
  local job, fleet, session, frames = unpack(KEYS)
  local life = ARGV[1]
  if redis.call('PEXPIRE', session, life) == 0 then return end
  redis.call('PEXPIRE', frames, life)
  if redis.call('PTTL', job) < tonumber(life) then redis.call('PEXPIRE', job, life) end
  if redis.call('HEXISTS', session, 'refusals') == 0 then
    return { redis.call('ZCOUNT', fleet, now, '+inf') }
  end
  local slots, refusal = 0, nil
  for _, slot in ipairs(redis.call('ZRANGEBYSCORE', fleet, now, '+inf')) do
    local reason = redis.call('HGET', session, 'refusal:' .. string.match(slot, '^[^:]*'))
    if reason then refusal = reason else slots = slots + 1 end
  end
  return { slots, refusal }`,
);

// A write to a hash that has lapsed would make a new one, which would never lapse.
const openLane = script<null>(
  'open',
  `
  local lane, order, credit = unpack(ARGV)
  if redis.call('EXISTS', KEYS[1]) == 0 then return end
  redis.call('HSET', KEYS[1], lane, order, lane .. ':credit', credit)`,
);

const grant = script<null>(
  'grant',
  `
  if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 0 then return end
  redis.call('HINCRBY', KEYS[1], ARGV[1] .. ':credit', ARGV[2])`,
);

const trim = script<null>(
  'trim',
  `
  local session, frames = unpack(KEYS)
  if redis.call('EXISTS', session) == 0 then return end
  redis.call('XTRIM', frames, 'MINID', ARGV[1])
  redis.call('HINCRBY', session, 'room', ARGV[2])`,
);

const leave = script<null>(
  'leave',
  `
  local job, session, frames = unpack(KEYS)
  redis.call('UNLINK', session, frames)
  redis.call('HDEL', job, ARGV[2])
  for _, other in ipairs(redis.call('HKEYS', job)) do
    if redis.call('EXISTS', ARGV[1] .. other) == 1 then return end
  end
  redis.call('DEL', job)`,
);

/**
 * A consumer's stay in the broker. It never reconnects: after any break the consumer opens a new
 * one from what it has itself, so nothing that the broker may have lost or kept can matter.
 */
export class Session {
  readonly id = randomUUID();
  readonly connection: Connection;
  readonly #terms: Terms;
  /** For blocking reads. */
  readonly #reader: Redis;
  readonly #queue: Queue<Ticket>;
  readonly #keys = sessionKeys(this.id);
  #lastRead = '0';
  #room = 0;
  #untrimmed = 0;

  private constructor(terms: Terms, connection: Connection, reader: Redis) {
    this.connection = connection;
    this.#terms = terms;
    this.#reader = reader;
    this.#queue = new (bullmq().Queue)<Ticket>(QUEUE, {
      connection: connection.redis,
      prefix: PREFIX,
      skipVersionCheck: true,
      skipMetasUpdate: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
    });
    // The commands that are pending fail too.
    this.#queue.on('error', () => undefined);
    // An iterator that nobody reads keeps no process alive.
    for (const redis of [connection.redis, reader]) redis.stream.unref();
  }

  static async connect(terms: Terms): Promise<Session> {
    const { broker } = terms;
    // Loading it takes a while, which must not count against the broker.
    bullmq();
    const connection = await broker.connect({}, patienceOf(terms));
    try {
      return new Session(terms, connection, (await broker.connect({}, patienceOf(terms))).redis);
    } catch (error) {
      connection.redis.disconnect();
      throw error;
    }
  }

  get #redis(): Redis {
    return this.connection.redis;
  }

  #answer<T>(reply: Promise<T>): Promise<T> {
    return this.#terms.broker.answer(reply, patienceOf(this.#terms));
  }

  /** Removes this consumer's `former` session. If it `evicts`, also any that a predecessor has left. */
  async join(former: string | undefined, evicts: boolean): Promise<void> {
    const { broker, job, identity, seat, epoch, plan, lifeMs } = this.#terms;
    const keys = [jobKey(job), this.#keys[0]];
    const who = [SESSION, this.id, former ?? '', Number(evicts), seat, identity, String(epoch)];
    const room = (this.#room = this.#bufferBytes(former === undefined));
    if ((await this.#answer(join(this.#redis, keys, ...who, lifeMs, room, plan.bytes))) === 1)
      return;
    throw new MillraceError(
      'ERR_INVALID_ARGUMENT',
      `The job name ${show(job)} is in use at ${broker.name} for another pipeline, or for one with ` +
        'other files, options or consumers. Choose another name. If that job was killed, its name is ' +
        'free again within a minute.',
    );
  }

  /** A broker that is full cannot renew any job's leases either. */
  #bufferBytes(isNew: boolean): number {
    const { broker, plan } = this.#terms;
    const { maxMemory, usedMemory } = this.connection;
    const buffer = Math.floor(Math.min(BUFFER_BYTES, maxMemory / BUFFERS_IN_MEMORY));
    const needed = 2 * (buffer + plan.bytes.length) + HEADROOM_BYTES;
    if (!isNew || usedMemory + needed <= maxMemory) return buffer;
    throw new MillraceError(
      'ERR_LIMIT',
      `The broker at ${broker.name} uses ${usedMemory} of its ${maxMemory} bytes, and this job ` +
        `needs ${needed} more. Raise its maxmemory.`,
    );
  }

  /** Keeps the session alive. */
  async beat(): Promise<Fleet> {
    const { job, lifeMs } = this.#terms;
    if (this.#untrimmed > 0) this.#trim();
    const reply = await this.#answer(
      beat(this.#redis, [jobKey(job), FLEET, ...this.#keys], lifeMs),
    );
    if (reply === null) throw lostKeys(this.#terms.broker);
    return { slots: reply[0], refusal: reply[1] };
  }

  /** A worker may start a message while the lane has `credit`, and its bytes are then taken off. */
  async open(lane: number, order: Buffer, credit: number): Promise<void> {
    const ticket = { session: this.id, lane, plan: this.#terms.plan.hash };
    await Promise.all([
      openLane(this.#redis, this.#keys, lane, order, credit),
      this.#queue.add('split', ticket, { jobId: ticketId(this.id, lane) }),
    ]);
  }

  async grant(lane: number, bytes: number): Promise<void> {
    await grant(this.#redis, this.#keys, lane, bytes);
  }

  /** The next frames of all lanes, or none after a while. */
  async read(): Promise<Frame[]> {
    const from = ['STREAMS', this.#keys[1], this.#lastRead] as const;
    const reply = this.#reader.xreadBuffer(
      'COUNT',
      FRAMES_PER_READ,
      'BLOCK',
      LONGEST_BLOCK_MS,
      ...from,
    );
    const entries = (await this.#answer(reply))?.[0][1] ?? [];
    if (entries.length === 0) return [];
    const frames = entries.map(([, [label, bytes]]) => {
      const [lane, number, first, final] = label.toString().split(' ').map(Number);
      return { lane, number, isFirst: first === 1, isFinal: final === 1, bytes };
    });
    this.#lastRead = entries.at(-1)![0].toString();
    for (const frame of frames) this.#untrimmed += frame.bytes.length;
    if (this.#untrimmed >= this.#room / 4) this.#trim();
    return frames;
  }

  /** Lets go of what has been read. If that fails, so does the next beat. */
  #trim(): void {
    const [time, sequence] = this.#lastRead.split('-');
    trim(this.#redis, this.#keys, `${time}-${Number(sequence) + 1}`, this.#untrimmed).catch(() =>
      this.disconnect(),
    );
    this.#untrimmed = 0;
  }

  /** Removes the session's keys, and these tickets. */
  async leave(tickets: readonly string[]): Promise<void> {
    await leave(this.#redis, [jobKey(this.#terms.job), ...this.#keys], SESSION, this.id);
    await Promise.all(tickets.map((id) => this.#withdraw(id)));
    await tidyQueue(this.#redis);
  }

  /** One that a worker holds for longer, that worker removes. */
  async #withdraw(id: string): Promise<void> {
    for (let tries = 0; tries < REMOVALS && (await this.#queue.remove(id)) === 0; tries++) {
      await sleep(REMOVAL_MS);
    }
  }

  /** Rejects what is pending. */
  disconnect(): void {
    this.#redis.disconnect();
    this.#reader.disconnect();
  }
}
