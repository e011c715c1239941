import { performance } from 'node:perf_hooks';
import { weigh } from '../tensor/weigh.ts';

const CHUNK_MS = 4;
const CHUNK_BYTES = 4 * 1024 * 1024;
const LONGEST_STRIDE = 128;

/** Tells a loop over users' code when its chunk has taken enough time or memory. */
export class Pace {
  readonly #start = performance.now();
  #nextCheck = 1;

  /** Looks at the clock ever more rarely, since that costs more than a cheap element. */
  isDue(count: number, latest: unknown): boolean {
    if (count < this.#nextCheck) return false;
    this.#nextCheck = count + Math.min(count, LONGEST_STRIDE);
    return performance.now() - this.#start > CHUNK_MS || weigh(latest) * count > CHUNK_BYTES;
  }
}
