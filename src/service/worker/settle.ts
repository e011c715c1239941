import { setTimeout } from 'node:timers';
import type { Job } from 'bullmq';
import type { Ticket } from '../broker/queue.ts';
import type { Outcome } from './errand.ts';

/** A split that has waited for its consumer for this long may go back to the queue, for as long again. */
export const STALL_MS = 500;
const REFUSED_MS = 250;

/** Tells the queue what is to become of a ticket. */
export async function settle(job: Job<Ticket>, outcome: Outcome): Promise<unknown> {
  const token = job.token!;
  switch (outcome) {
    case 'done':
    case 'gone':
      return job.moveToCompleted(null, token, false);
    case 'draining':
      return job.moveToWait(token);
    case 'stalled':
      return putOff(job, STALL_MS);
    case 'refused':
      return putOff(job, REFUSED_MS);
    case 'fenced':
      return undefined;
  }
}

/**
 * In BullMQ each worker reads a ticket's time on its own clock, so the one that is furthest ahead
 * would get it every time. That time therefore only counts if this worker does not live to release it.
 */
async function putOff(job: Job<Ticket>, ms: number): Promise<void> {
  await job.moveToDelayed(Date.now() + 4 * ms, job.token);
  // By then it may have been removed, or taken.
  setTimeout(() => void job.promote().catch(() => undefined), ms).unref();
}
