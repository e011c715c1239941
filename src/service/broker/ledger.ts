import { randomUUID } from 'node:crypto';
import type { Share } from '../../graph/operator.ts';
import type { Connection } from './broker.ts';
import { jobKey, SESSION } from './keys.ts';
import { script } from './script.ts';
import type { Terms } from './session.ts';

export interface LedgerTerms extends Share, Pick<Terms, 'job' | 'identity' | 'epoch' | 'lifeMs'> {
  readonly splits: number;
}

export type Answer =
  /** The broker has lost the registration. */
  | { readonly kind: 'unknown' }
  /** A newer consumer has this one's index. */
  | { readonly kind: 'replaced' }
  /** Not all have registered. `absent` are those among them that are not in this epoch or an earlier one either. */
  | { readonly kind: 'waiting'; readonly absent: readonly number[] }
  | { readonly kind: 'claimed'; readonly splits: readonly number[]; readonly isExhausted: boolean };

// KEYS are the job, a hash of seats, a bitmap of all claims, a scratch key, and each consumer's bitmap.
// A seat holds 'finished', 'left', or the broker's run in which its consumer registered.
const PREAMBLE = `
  local job, seats, taken, scratch = unpack(KEYS, 1, 4)
  local count, seat, holder, run, life = #KEYS - 4, ARGV[1], ARGV[2], ARGV[3], ARGV[4]
  local own = KEYS[5 + seat]
  local current = redis.call('HGET', seats, 'holder:' .. seat)
  local function refresh()
    for i = 2, #KEYS do redis.call('PEXPIRE', KEYS[i], life) end
  end`;

const register = script<Buffer | 0 | 1>(
  'register',
  `${PREAMBLE}
  if current and current ~= holder and ARGV[5] == '0' then return 0 end
  redis.call('SET', scratch, ARGV[6])
  redis.call('BITOP', 'OR', scratch, scratch, own)
  local added = redis.call('BITCOUNT', scratch) - redis.call('BITCOUNT', own)
  local bitmap = redis.call('GET', scratch)
  redis.call('BITOP', 'OR', scratch, scratch, taken)
  if redis.call('BITCOUNT', scratch) - redis.call('BITCOUNT', taken) < added then
    redis.call('DEL', scratch)
    return 1
  end
  redis.call('RENAME', scratch, taken)
  redis.call('SET', own, bitmap)
  redis.call('HSET', seats, seat, run, 'holder:' .. seat, holder)
  refresh()
  return bitmap`,
);

const claim = script<[kind: Buffer, ...numbers: number[]]>(
  'take',
  `${PREAMBLE}
  local wanted, total, prefix, epoch = tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7], tonumber(ARGV[8])
  if current and current ~= holder then return { 'replaced' } end
  if redis.call('HGET', seats, seat) ~= run then return { 'unknown' } end
  refresh()
  local missing = {}
  for other = 0, count - 1 do
    local state = redis.call('HGET', seats, other)
    if state ~= run and state ~= 'finished' and state ~= 'left' then missing[tostring(other)] = other end
  end
  if next(missing) then
    local fields, reply = redis.call('HGETALL', job), { 'waiting' }
    for i = 1, #fields, 2 do
      local theirs = redis.call('HGET', prefix .. fields[i], 'epoch')
      if theirs and tonumber(theirs) <= epoch then missing[fields[i + 1]] = nil end
    end
    for _, other in pairs(missing) do table.insert(reply, other) end
    return reply
  end
  local reply = { 'claimed', 0 }
  for i = 0, wanted do
    local split = redis.call('BITPOS', taken, 0)
    if split >= total then reply[2] = 1 break end
    if i == wanted then break end
    redis.call('SETBIT', taken, split, 1)
    redis.call('SETBIT', own, split, 1)
    table.insert(reply, split)
  end
  return reply`,
);

// If some have finished and some have not, the others may yet be restored, so the keys only lapse.
const leave = script<null>(
  'resign',
  `${PREAMBLE}
  if current ~= holder then return end
  redis.call('HSET', seats, seat, ARGV[5])
  for other = 0, count - 1 do
    if redis.call('HGET', seats, other) ~= ARGV[5] then return end
  end
  for i = 2, #KEYS do redis.call('DEL', KEYS[i]) end`,
);

/**
 * Which consumer has which split, under dynamic sharding. A claim stays with its consumer's index. If
 * the broker may have lost any, no more are given until every consumer has registered its own again.
 */
export class Ledger {
  readonly #terms: LedgerTerms;
  readonly #keys: readonly string[];
  readonly #holder = randomUUID();
  #isFirst = true;

  constructor(terms: LedgerTerms) {
    const { job, identity, epoch, count } = terms;
    const names = ['seats', 'taken', 'scratch', ...Array.from({ length: count }).keys()];
    this.#terms = terms;
    this.#keys = [
      jobKey(job),
      ...names.map((name) => `${jobKey(job)}:${identity}:${epoch}:${name}`),
    ];
  }

  /** Gives all of this index's claims, with any that were made after its checkpoint. */
  async register(
    { redis, run }: Connection,
    claims: Buffer,
  ): Promise<Buffer | 'replaced' | 'conflict'> {
    const reply = await register(redis, this.#keys, ...this.#who(run), +this.#isFirst, claims);
    this.#isFirst = false;
    return reply === 0 ? 'replaced' : reply === 1 ? 'conflict' : reply;
  }

  /** Claims up to `wanted` splits, and keeps the ledger alive. */
  async claim({ redis, run }: Connection, wanted: number): Promise<Answer> {
    const total = Math.min(this.#terms.splits, Number.MAX_SAFE_INTEGER);
    const [name, ...numbers] = await claim(
      redis,
      this.#keys,
      ...this.#who(run),
      wanted,
      total,
      SESSION,
      String(this.#terms.epoch),
    );
    const kind = name.toString() as Answer['kind'];
    if (kind === 'claimed')
      return { kind, isExhausted: numbers[0] === 1, splits: numbers.slice(1) };
    return kind === 'waiting' ? { kind, absent: numbers.toSorted((a, b) => a - b) } : { kind };
  }

  async leave({ redis, run }: Connection, hasFinished: boolean): Promise<void> {
    await leave(redis, this.#keys, ...this.#who(run), hasFinished ? 'finished' : 'left');
  }

  #who(run: string): (string | number)[] {
    return [this.#terms.index, this.#holder, run, this.#terms.lifeMs];
  }
}
