import type { Redis } from 'ioredis';
import { FLEET } from './keys.ts';
import { NOW, script } from './script.ts';

const announce = script<null>(
  'announce',
  `${NOW}
  local fleet, worker, slots, life = KEYS[1], ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
  for slot = 1, slots do redis.call('ZADD', fleet, now + life, worker .. ':' .. slot) end
  redis.call('ZREMRANGEBYSCORE', fleet, '-inf', now)
  if life > 0 and redis.call('PTTL', fleet) < life then redis.call('PEXPIRE', fleet, life) end`,
);

/** Tells consumers that a worker is there for the next `lifeMs`. With 0 it has left. */
export const announceWorker = (
  redis: Redis,
  { id, slots }: { id: string; slots: number },
  lifeMs: number,
): Promise<null> => announce(redis, [FLEET], id, slots, lifeMs);
