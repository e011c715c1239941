import { isMainThread } from 'node:worker_threads';
import { kernel } from 'millrace';

/** Off the pool, it gives an answer that fails the check. */
export const increment = kernel(import.meta.url, (value: number) =>
  isMainThread ? value : value + 1,
);
