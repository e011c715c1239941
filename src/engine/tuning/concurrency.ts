import { performance } from 'node:perf_hooks';

/** Above this, the calling thread's own work for each call is the limit, or a system's on sockets. */
export const MAX_CONCURRENCY = 1024;

const FIRST_STEP = 2;
const LATER_STEP = 1.5;
/** A step up is kept if it brings this part of what it would with no contention. */
const WORTHWHILE_GAIN = 0.15;
/** A step down is kept if this much of the rate remains. */
const HARMLESS_LOSS = 0.95;
/** Calls that take this many times their best are queueing somewhere, or have become dearer. */
const CONGESTION = 2;
const ROUNDS_OF_REST = 4;
const LEAST_JOBS = 8;
const LEAST_ROUND_MS = 10;

/**
 * Finds how many calls that wait are worth having in flight. It takes a step, lets the calls from
 * before it end, measures the rate, and then goes on or steps back. It never stops trying, so it
 * follows a change in their cost.
 */
export class ConcurrencyTuner {
  limit: number;
  readonly #least: number;
  readonly #now: () => number;
  #step = FIRST_STEP;
  /** The limit and the rate from before the step that is being tried. */
  #before: { readonly limit: number; readonly rate: number } | undefined;
  #bestLatency = Infinity;
  #rest = 0;
  #round = newRound();

  constructor(least: number, now = (): number => performance.now()) {
    this.limit = this.#least = least;
    this.#now = now;
  }

  /** Whether one more may start beside those that are `running`. */
  admits(running: number): boolean {
    if (running < this.limit) return true;
    this.#round.wasFull = true;
    return false;
  }

  /** The consumer had to wait for a result. */
  noteStarved(): void {
    this.#round.wasStarved = true;
  }

  /** A job ended with this many good results. `hadRoom` is false if its thread never rested. */
  noteDone(results: number, hadRoom: boolean): void {
    const round = this.#round;
    if (++round.jobs <= this.limit) {
      if (round.jobs === this.limit) round.start = this.#now();
      return;
    }
    round.results += results;
    round.hadRoom ||= hadRoom;
    // Calls end in bursts, so a round is a whole number of turns of them all.
    if (round.jobs % this.limit > 0 || round.jobs - this.limit < LEAST_JOBS) return;
    const ms = this.#now() - round.start;
    if (ms < LEAST_ROUND_MS) return;
    this.#round = newRound();
    if (round.wasFull && round.wasStarved) this.#decide(round.results / ms, round.hadRoom);
    else this.#before = undefined;
  }

  #decide(rate: number, hadRoom: boolean): void {
    const before = this.#before;
    const latency = this.limit / rate;
    this.#before = undefined;
    this.#bestLatency = Math.min(this.#bestLatency, latency);
    if (before === undefined) {
      if (this.#rest-- > 0) return;
      const isCongested = latency > CONGESTION * this.#bestLatency;
      if (isCongested && this.limit > this.#least) this.#try(1 / LATER_STEP, rate);
      else if (hadRoom) this.#try(this.#step, rate);
      return;
    }
    const change = this.limit / before.limit;
    const needed = change > 1 ? 1 + (change - 1) * WORTHWHILE_GAIN : HARMLESS_LOSS;
    if (rate > before.rate * needed) {
      if (change < 1 || hadRoom) this.#try(change > 1 ? this.#step : 1 / LATER_STEP, rate);
      return;
    }
    // Fewer calls were no quicker, so this is what they cost now.
    if (change < 1) this.#bestLatency = latency;
    this.limit = before.limit;
    this.#step = LATER_STEP;
    this.#rest = ROUNDS_OF_REST;
  }

  #try(change: number, rate: number): void {
    const limit = Math.max(this.#least, Math.min(MAX_CONCURRENCY, Math.round(this.limit * change)));
    if (limit !== this.limit) this.#before = { limit: this.limit, rate };
    this.limit = limit;
  }
}

interface Round {
  jobs: number;
  start: number;
  results: number;
  wasFull: boolean;
  wasStarved: boolean;
  hadRoom: boolean;
}

function newRound(): Round {
  return { jobs: 0, start: 0, results: 0, wasFull: false, wasStarved: false, hadRoom: false };
}
