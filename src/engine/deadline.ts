import { performance } from 'node:perf_hooks';
import { clearInterval, setInterval } from 'node:timers';

const TICKS = 20;
const LONGEST_TICK_MS = 50;

/**
 * Calls `onExpiry` once the event loop has been turning for `ms`, and returns a function that cancels
 * that. Time in which something else blocks the loop is not counted: a call could not have used it.
 */
export function startDeadline(ms: number, onExpiry: () => void): () => void {
  const tickMs = Math.max(1, Math.min(ms / TICKS, LONGEST_TICK_MS));
  let left = ms;
  let latest = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    left -= Math.min(now - latest, tickMs + 1);
    latest = now;
    if (left <= 0) onExpiry();
  }, tickMs);
  return () => clearInterval(timer);
}
