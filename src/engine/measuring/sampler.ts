import { performance } from 'node:perf_hooks';
import type { Awaitable } from '../../awaitable.ts';
import { isFailure } from '../../graph/chunk.ts';
import { payloadOf } from '../../stats/payload.ts';
import type { Increment } from '../../stats/tally.ts';
import type { Step } from '../step.ts';

/** One call may be timed for each this much of the time that passes, which costs under 1% of it. */
const MS_PER_SAMPLE = 0.1;
const FIRST_CREDIT = 32;
const GREATEST_CREDIT = 4096;
const LONGEST_STRIDE = 2048;

/** The timed calls of one step, each weighted by the elements that it stands for. */
class Samples {
  weight = 0;
  ms = 0;
  idleMs = 0;
  bytes = 0;
  #means = { ms: 0, idleMs: 0, bytes: 0 };

  /** The means since it was last asked, or else those from before. */
  takeMeans(): { ms: number; idleMs: number; bytes: number } {
    const { weight, ms, idleMs, bytes } = this;
    if (weight > 0)
      this.#means = { ms: ms / weight, idleMs: idleMs / weight, bytes: bytes / weight };
    this.weight = this.ms = this.idleMs = this.bytes = 0;
    return this.#means;
  }
}

/**
 * Times each of a stage's fused functions. The clock costs more than a quick call, so it times
 * every element only while they are slow, and otherwise one in as many as it can afford.
 */
export class Sampler {
  /** How many elements go by before the next is timed. */
  countdown = 0;
  readonly #steps: readonly Step[];
  readonly #samples: readonly Samples[];
  #stride = 1;
  #credit = FIRST_CREDIT;
  #latestAt = performance.now();
  #weight = 1;
  /** What passed since the last timed element, which bounds the time of those in between. */
  #gapMs = 0;

  constructor(steps: readonly Step[]) {
    this.#steps = steps;
    this.#samples = steps.map(() => new Samples());
  }

  /** Starts on an element that is to be timed, and chooses the next. */
  begin(): void {
    const now = performance.now();
    this.#gapMs = now - this.#latestAt;
    this.#latestAt = now;
    this.#weight = this.#stride;
    const earned = this.#gapMs / (MS_PER_SAMPLE * this.#steps.length);
    this.#credit = Math.max(0, Math.min(GREATEST_CREDIT, this.#credit + earned) - 1);
    const affordable = Math.min(this.#stride / earned, this.#stride * 2, LONGEST_STRIDE);
    // An even stride could fall in step with a pattern in the data.
    this.#stride = this.#credit >= 1 ? 1 : Math.ceil(affordable * (0.75 + Math.random() / 2));
    this.countdown = this.#stride - 1;
  }

  /** Applies one step to the element that has begun. */
  time(number: number, element: unknown, index: number): Awaitable<unknown> {
    const [weight, gapMs] = [this.#weight, this.#gapMs];
    const start = performance.now();
    const result = this.#steps[number].apply(element, index);
    if (!(result instanceof Promise)) return this.#note(number, result, weight, gapMs, start, 0);
    const { nodeTiming } = performance;
    const { idleTime } = nodeTiming;
    return result.then((settled) =>
      this.#note(number, settled, weight, Infinity, start, nodeTiming.idleTime - idleTime),
    );
  }

  /** The only step made `count` results at once. */
  noteAll(count: number, bytes: number, ms: number): void {
    const [samples] = this.#samples;
    this.#steps[0].made += count;
    samples.weight += count;
    samples.bytes += bytes;
    samples.ms += ms;
  }

  /** What each step has done since the last time. */
  drain(): Increment[] {
    return this.#steps.map((step, i) => {
      const { ms, idleMs, bytes } = this.#samples[i].takeMeans();
      const { made, examples } = step;
      step.made = 0;
      step.examples = undefined;
      return {
        elements: made,
        bytes: bytes * made,
        executionTime: [[ms * 1e6, made]],
        idleNs: idleMs * 1e6 * made,
        examples: examples?.toData(),
      };
    });
  }

  #note(
    number: number,
    result: unknown,
    weight: number,
    gapMs: number,
    start: number,
    idleMs: number,
  ): unknown {
    const ms = performance.now() - start;
    if (isFailure(result)) return result;
    const samples = this.#samples[number];
    samples.weight += weight;
    // A pause of the collector in this call must not be taken for the cost of them all.
    samples.ms += ms + Math.min(ms * (weight - 1), gapMs);
    samples.idleMs += idleMs * weight;
    samples.bytes += payloadOf(result) * weight;
    return result;
  }
}
