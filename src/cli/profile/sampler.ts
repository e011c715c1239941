import type { DatasetIterator } from '../../engine/iterator.ts';
import type { NodeStats, Stats } from '../../stats/types.ts';

/** The state of a run at one moment. */
export interface Sample {
  readonly atMs: number;
  /** These two are totals so far. */
  readonly elements: number;
  readonly busyMs: number;
  readonly heldBytes: number;
  /** For each node, how full its buffer is, from 0 to 1. Undefined where it has none. */
  readonly fills: readonly (number | undefined)[];
}

const FIRST_INTERVAL_MS = 20;
/** On reaching this many, every other one goes and the interval doubles. */
const MOST_SAMPLES = 1024;

function fillOf({ bufferSize, bufferCapacity = 0 }: NodeStats): number | undefined {
  const isBounded = bufferCapacity > 0 && bufferCapacity < Infinity;
  return isBounded ? Math.min(1, (bufferSize ?? 0) / bufferCapacity) : undefined;
}

/** Reads an iterator's statistics at intervals, in bounded memory however long it runs. */
export class Sampler {
  samples: Sample[] = [{ atMs: 0, elements: 0, busyMs: 0, heldBytes: 0, fills: [] }];
  readonly #iterator: DatasetIterator<unknown>;
  #intervalMs = FIRST_INTERVAL_MS;
  #timer: NodeJS.Timeout;

  constructor(iterator: DatasetIterator<unknown>) {
    this.#iterator = iterator;
    this.#timer = setTimeout(this.#tick, this.#intervalMs).unref();
  }

  /** Takes the last sample. */
  finish(): Stats {
    clearTimeout(this.#timer);
    return this.#sample();
  }

  readonly #tick = (): void => {
    this.#sample();
    if (this.samples.length >= MOST_SAMPLES) {
      this.samples = this.samples.filter((_, i) => i % 2 === 0);
      this.#intervalMs *= 2;
    }
    this.#timer = setTimeout(this.#tick, this.#intervalMs).unref();
  };

  #sample(): Stats {
    const stats = this.#iterator.stats();
    this.samples.push({
      atMs: stats.elapsedMs,
      elements: this.#iterator.position,
      busyMs: stats.threads.busyMs,
      heldBytes: stats.memory.held,
      fills: stats.nodes.map(fillOf),
    });
    return stats;
  }
}
