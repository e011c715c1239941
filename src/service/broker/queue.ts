import type { Redis } from 'ioredis';
import { FLEET, PREFIX, QUEUE } from './keys.ts';
import { script } from './script.ts';

/** A job in BullMQ. Its order and all of its data are in the session. */
export interface Ticket {
  readonly session: string;
  readonly lane: number;
  /** The hash of the plan. */
  readonly plan: string;
}

export const ticketId = (session: string, lane: number): string => `${session}-${lane}`;

const tidy = script<null>(
  'tidy',
  `
  local fleet, wait, active, delayed, paused, id, events, marker, stalled, check, meta = unpack(KEYS)
  if redis.call('EXISTS', wait, active, delayed, paused) > 0 then return end
  redis.call('DEL', id, events, marker, stalled)
  if redis.call('EXISTS', fleet) == 0 then redis.call('DEL', check, meta) end`,
);

const QUEUE_KEYS = 'wait active delayed paused id events marker stalled stalled-check meta'
  .split(' ')
  .map((key) => `${PREFIX}:${QUEUE}:${key}`);

/** Removes the counters and logs that BullMQ keeps for ever, if the queue is empty. It makes them anew. */
export const tidyQueue = (redis: Redis): Promise<null> => tidy(redis, [FLEET, ...QUEUE_KEYS]);
