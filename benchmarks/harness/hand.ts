import type { CallOptions, Dataset } from 'millrace';

/** Settings that a user might choose by hand. A contender finds them in its environment. */
export interface Hand {
  readonly threads?: number;
  readonly concurrency?: number;
  readonly prefetch?: number;
}

export function toEnvironment({ threads, ...others }: Hand): Record<string, string> {
  return { ...(threads && { MILLRACE_THREADS: String(threads) }), BY_HAND: JSON.stringify(others) };
}

const hand = JSON.parse(process.env.BY_HAND ?? '{}') as Hand;

export const callOptions: CallOptions = hand.concurrency ? { concurrency: hand.concurrency } : {};

export function prefetched<T>(dataset: Dataset<T>): Dataset<T> {
  return hand.prefetch === undefined ? dataset : dataset.prefetch(hand.prefetch);
}
