import { performance } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { DatasetIterator } from '../../engine/iterator.ts';
import type { Stats } from '../../stats/types.ts';
import { Sampler, type Sample } from './sampler.ts';

export interface Limits {
  /** In milliseconds, as is `step`. */
  readonly duration: number;
  readonly take?: number;
  /** What the consumer spends on each element. */
  readonly step?: number;
}

export interface Measured {
  readonly stoppedBy: 'end' | 'duration' | 'take' | 'signal';
  readonly elements: number;
  /** Null if none came. */
  readonly firstElementMs: number | null;
  /** When it began, on `performance.now()`. */
  readonly startMs: number;
  readonly stats: Stats;
  readonly samples: readonly Sample[];
}

/** Consumes an iterator until it ends or a limit is reached, and closes it. */
export async function measure(
  iterator: DatasetIterator<unknown>,
  { duration, take = Infinity, step }: Limits,
  interruption: AbortSignal,
): Promise<Measured> {
  const timeUp = new AbortController();
  const timer = setTimeout(() => timeUp.abort(), duration);
  const signal = AbortSignal.any([interruption, timeUp.signal]);
  const startMs = performance.now();
  const sampler = new Sampler(iterator);
  let last: Stats | undefined;
  const stop = (): void => {
    // Closing empties the buffers.
    last ??= sampler.finish();
    void iterator.return();
  };
  signal.addEventListener('abort', stop);
  let firstElementMs: number | null = null;
  try {
    while (iterator.position < take && !signal.aborted) {
      const limit = step === undefined ? take - iterator.position : 1;
      if ((await iterator.chunks(limit).next()).done) break;
      firstElementMs ??= performance.now() - startMs;
      if (step !== undefined) await sleep(step, undefined, { signal }).catch(() => undefined);
    }
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    stop();
  }
  const elements = iterator.position;
  const limit = signal.aborted ? 'duration' : elements === take ? 'take' : 'end';
  const stoppedBy = interruption.aborted ? 'signal' : limit;
  return { stoppedBy, elements, firstElementMs, startMs, stats: last!, samples: sampler.samples };
}
