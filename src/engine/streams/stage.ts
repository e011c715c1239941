import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { Backlog } from '../../graph/backlog.ts';
import { CHUNK_LIMIT, END, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { Picks } from '../../graph/picks.ts';
import type { Meter } from '../measuring/meter.ts';
import type { Reader } from '../scheduler.ts';
import type { Effect, Scope } from '../scope.ts';
import { JobQueue, type Job, type JobParts } from './job-queue.ts';
import { Stream, type Start } from './stream.ts';

export interface StageParts extends JobParts {
  readonly scope: Scope;
  readonly depth: number;
  readonly input: Stream;
  /** Where the input puts its effects. */
  readonly inputEffects: Effect[];
  readonly meter: Meter | undefined;
}

/** Reads ahead of its consumer, has several jobs processed at once, and gives their results in order. */
export class Stage extends Stream implements Reader {
  readonly depth: number;
  protected readonly input: Stream;
  protected readonly backlog: Backlog;
  protected readonly queue: JobQueue;
  /** Nothing is read ahead until the first pull, so a restore can skip first. */
  protected isFeeding = false;
  readonly #effects: Effect[];
  readonly #inputEffects: Effect[];
  /** How far the input may be read. */
  #horizon = Infinity;
  #isEnrolled = false;
  #isReading = false;
  #inputHasEnded = false;
  /** An error that is no element's. The input's comes after the elements that it had given. */
  #fault: { readonly thrown: unknown; readonly isInputs?: boolean } | undefined;
  #onProgress: ((nothing: undefined) => void) | undefined;

  constructor(parts: StageParts, start?: Start) {
    const { scope, depth, input, inputEffects, meter } = parts;
    const { journal, position } = input;
    super({ ...(start ?? { run: scope.run, journal, position }), meter });
    this.depth = depth;
    this.input = input;
    this.backlog = new Backlog(input);
    this.#effects = scope.effects;
    this.#inputEffects = inputEffects;
    this.queue = new JobQueue(scope.run, parts, (fault) => {
      if (fault !== undefined) this.#fault = fault;
      this.run.scheduler.wake();
      this.#notify();
    });
    meter?.reads(input.meter);
    if (meter !== undefined) meter.station.readGauges = () => this.queue.gauges;
  }

  mark(): Mark {
    return this.backlog.markAt(this.position);
  }

  override length(): Awaitable<number> {
    return this.input.length();
  }

  wake(): void {
    if (this.isClosed || (this.#fault !== undefined && !this.#fault.isInputs)) return;
    try {
      do this.queue.startJobs();
      while (this.#feed());
    } catch (thrown) {
      this.#fault = { thrown };
    }
    if (this.#fault !== undefined || this.nextFinished() !== undefined) this.#notify();
  }

  protected read(limit: number): Awaitable<Packed> {
    // What is read ahead in a replay would be missing from the counts. Only a long one needs it.
    const holdsBack = this.isReplaying && this.queue.handed < CHUNK_LIMIT;
    this.#horizon = holdsBack ? this.given + limit : Infinity;
    if (this.meter !== undefined && this.isFeeding) {
      const { bufferSize, bufferCapacity } = this.queue.gauges;
      this.meter.station.bufferUtilization.add(bufferSize / bufferCapacity);
    }
    this.isFeeding = true;
    return this.#take(limit);
  }

  protected pass(count: number, picks: Picks | undefined): Awaitable<number> {
    if (this.isFeeding) return 0;
    if (picks === undefined) return this.input.skip(count);
    const offsets = picks.within(count);
    const own = new Picks(offsets);
    return whenReady(this.input.skip(count, own), (passed) => {
      const indices = own.found.map((_, i) => this.given + offsets[i]);
      return whenReady(this.#processNow(own.found, indices), (results) =>
        picks.pass(passed, results),
      );
    });
  }

  protected canReadNow(): boolean {
    return this.nextFinished() !== undefined;
  }

  protected dispose(): void {
    this.run.scheduler.withdraw(this);
    this.queue.close();
    this.input.close();
    this.#notify();
  }

  /** The job whose results go on next, if it has finished. */
  protected nextFinished(): Job | undefined {
    const first = this.queue.jobs[0] as Job | undefined;
    return first?.status === 'finished' ? first : undefined;
  }

  /** Called with each run of input positions whose results are handed on. */
  protected onHanded(job: Job, count: number): void {
    if (this.isFeeding) this.backlog.forgetBefore(job.indices[job.handed - count]);
  }

  /** Takes in elements that were read from the input. */
  protected admit(chunk: Packed, indices: readonly number[], effects: Effect[]): void {
    this.queue.add(chunk, indices, effects, true);
  }

  #processNow(elements: Chunk, indices: readonly number[]): Awaitable<Chunk> {
    const results: Chunk = [];
    if (elements.length > 0) this.queue.add(elements, indices, [], false);
    return until(() => {
      if (results.length === indices.length || this.isClosed) return results;
      return whenReady(this.#take(Infinity), (chunk) => {
        for (const result of expand(chunk)) results.push(result);
        return undefined;
      });
    });
  }

  #take(limit: number): Awaitable<Packed> {
    if (!this.#isEnrolled) this.run.scheduler.enrol(this);
    this.#isEnrolled = true;
    return until(() => {
      if (this.isClosed) return END;
      if (this.nextFinished() === undefined) this.wake();
      const job = this.nextFinished();
      if (job !== undefined) return this.#handOn(job, limit);
      const isEmpty = this.queue.jobs.length === 0;
      if (this.#fault !== undefined && (isEmpty || !this.#fault.isInputs)) throw this.#fault.thrown;
      if (isEmpty && this.#inputHasEnded) {
        this.#effects.push(...this.#inputEffects.splice(0));
        this.run.scheduler.withdraw(this);
        return END;
      }
      if (this.#makeRoom(isEmpty)) return undefined;
      return new Promise<undefined>((resolve) => (this.#onProgress = resolve));
    });
  }

  /** The consumer is about to wait. Says whether more can now be read or started. */
  #makeRoom(isEmpty: boolean): boolean {
    if (!isEmpty || this.input.position < this.#horizon) return this.queue.noteStarved();
    this.#horizon = Infinity;
    return true;
  }

  #handOn(job: Job, limit: number): Packed {
    const chunk = this.queue.take(job, limit);
    this.onHanded(job, chunk.length);
    if (job.handed === job.indices.length) this.#effects.push(...job.effects);
    this.wake();
    return chunk;
  }

  /** Reads once if there is room, and says whether that gave anything yet. */
  #feed(): boolean {
    if (!this.isFeeding || this.#isReading || this.#inputHasEnded || this.#fault) return false;
    const appetite = Math.min(this.queue.appetite, this.#horizon - this.input.position);
    if (appetite <= 0) return false;
    this.#isReading = true;
    try {
      const chunk = this.backlog.pullPacked(appetite);
      if (!(chunk instanceof Promise)) return this.#accept(chunk);
      void chunk
        .then(
          (arrived) => this.#accept(arrived),
          (thrown: unknown) => (this.#fault ??= { thrown, isInputs: true }),
        )
        .then(() => {
          this.wake();
          if (this.#inputHasEnded) this.#notify();
        });
    } catch (thrown) {
      this.#fault = { thrown, isInputs: true };
    }
    return false;
  }

  #accept(chunk: Packed): boolean {
    this.#isReading = false;
    this.#inputHasEnded = chunk.length === 0;
    if (this.isClosed) this.run.leases.release(chunk);
    else if (chunk.length > 0) {
      const start = this.input.position - chunk.length;
      const indices = new Array<number>(chunk.length);
      for (let offset = 0; offset < chunk.length; offset++) indices[offset] = start + offset;
      this.admit(chunk, indices, this.#inputEffects.splice(0));
    }
    return chunk.length > 0;
  }

  #notify(): void {
    this.#onProgress?.(undefined);
    this.#onProgress = undefined;
  }
}
