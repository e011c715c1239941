import type { Awaitable } from '../../awaitable.ts';
import type { Chunk } from '../../graph/chunk.ts';
import { weigh } from '../../tensor/weigh.ts';
import type { Run } from '../run.ts';
import type { Effect } from '../scope.ts';

/** What a stage does to its elements, and how much of it may go on at once. */
export interface Processor {
  /** The most elements for the next job. */
  readonly jobSize: number;
  /** The most jobs, and elements, that may be running or finished and not yet taken. */
  readonly maxJobs: number;
  readonly maxElements: number;
  canStart(running: number): boolean;
  /**
   * Gives the results for the first elements, and at least one. It may stop short after `byteLimit`.
   * It takes over the leases of the elements that it answers for.
   */
  process(elements: Chunk, indices: readonly number[], byteLimit: number): Awaitable<Chunk>;
  close(): void;
}

/** Consecutive work: waiting to start, running, or finished and being handed on. */
export interface Job {
  status: 'waiting' | 'running' | 'finished';
  /** Inputs until it has finished, and results afterwards. */
  elements: Chunk;
  /** The elements' positions in the input. Never changed in place, so that marks can hold it. */
  indices: readonly number[];
  handed: number;
  bytes: number;
  /** Due when the last element is handed on. */
  effects: Effect[];
}

const LARGEST_JOB_BYTES = 4 * 1024 * 1024;

/** The jobs of one stage in order. It cuts them to size, and starts them while there is room. */
export class JobQueue {
  readonly jobs: Job[] = [];
  readonly #run: Run;
  readonly #processor: Processor;
  readonly #onSettled: (error?: { readonly thrown: unknown }) => void;
  #running = 0;
  #started = 0;
  #startedElements = 0;
  #bytes = 0;
  /** The larger of an input's and a result's size, as last seen. */
  #elementBytes: number | undefined;
  #isClosed = false;

  constructor(
    run: Run,
    processor: Processor,
    onSettled: (error?: { readonly thrown: unknown }) => void,
  ) {
    this.#run = run;
    this.#processor = processor;
    this.#onSettled = onSettled;
  }

  /** How many more elements to read, so that one full job is waiting. */
  get appetite(): number {
    const last = this.jobs.at(-1);
    const size = this.#jobSize();
    if (last !== undefined && !this.#hasRoom(size)) return 0;
    const waiting = last?.status === 'waiting' ? last.elements.length : 0;
    return Math.min(size, this.#processor.maxElements - this.#startedElements) - waiting;
  }

  /** Adds to the last job if `mayJoin` and it is still waiting. */
  add(elements: Chunk, indices: readonly number[], effects: Effect[], mayJoin: boolean): void {
    const last = this.jobs.at(-1);
    if (mayJoin && last?.status === 'waiting') {
      last.elements = last.elements.concat(elements);
      last.indices = last.indices.concat(indices);
      last.effects.push(...effects);
    } else this.jobs.push({ status: 'waiting', elements, indices, handed: 0, bytes: 0, effects });
  }

  /** The first job always starts, however large, so that the stage cannot come to a halt. */
  startJobs(): void {
    for (let i = 0; i < this.jobs.length && !this.#isClosed; i++) {
      const job = this.jobs[i];
      if (job.status !== 'waiting') continue;
      const size = Math.min(this.#jobSize(), job.elements.length);
      if (i > 0 && !this.#hasRoom(size)) return;
      if (!this.#processor.canStart(this.#running)) return;
      this.#cut(job, size);
      this.#start(job);
    }
  }

  /** Hands on up to `limit` results of a finished job. */
  take(job: Job, limit: number): Chunk {
    const { elements, handed } = job;
    const chunk =
      handed === 0 && elements.length <= limit ? elements : elements.slice(handed, handed + limit);
    const bytes = (job.bytes * chunk.length) / (elements.length - handed);
    this.#weigh(job, job.bytes - bytes);
    this.#startedElements -= chunk.length;
    job.handed += chunk.length;
    if (job.handed === job.indices.length) {
      this.jobs.splice(this.jobs.indexOf(job), 1);
      this.#started--;
    }
    return chunk;
  }

  close(): void {
    this.#isClosed = true;
    for (const { status, elements, handed } of this.jobs) {
      if (status !== 'running') this.#run.leases.release(elements.slice(handed));
    }
    this.jobs.length = 0;
    this.#processor.close();
  }

  get #byteLimit(): number {
    return Math.min(LARGEST_JOB_BYTES, this.#run.scheduler.share / 8);
  }

  #jobSize(): number {
    if (this.#elementBytes === undefined) return 1;
    const affordable = Math.floor(this.#byteLimit / this.#elementBytes);
    return Math.max(1, Math.min(this.#processor.jobSize, affordable));
  }

  #hasRoom(size: number): boolean {
    return (
      this.#started < this.#processor.maxJobs &&
      this.#bytes + size * (this.#elementBytes ?? 0) <= this.#run.scheduler.share
    );
  }

  /** Leaves the first `size` elements in the job, and puts the rest in a waiting one after it. */
  #cut(job: Job, size: number): void {
    if (size === job.indices.length) return;
    this.jobs.splice(this.jobs.indexOf(job) + 1, 0, {
      status: 'waiting',
      elements: job.elements.slice(size),
      indices: job.indices.slice(size),
      handed: 0,
      bytes: 0,
      effects: job.effects.splice(0),
    });
    job.elements = job.elements.slice(0, size);
    job.indices = job.indices.slice(0, size);
  }

  #start(job: Job): void {
    const { elements, indices } = job;
    const inputBytes = weigh(elements) / elements.length;
    job.status = 'running';
    this.#running++;
    this.#started++;
    this.#startedElements += elements.length;
    this.#weigh(job, elements.length * Math.max(inputBytes, this.#elementBytes ?? 0));
    const results = this.#processor.process(elements, indices, this.#byteLimit);
    if (!(results instanceof Promise)) return this.#finish(job, results, inputBytes);
    results.then(
      (arrived) => {
        this.#finish(job, arrived, inputBytes);
        this.#onSettled();
      },
      (thrown: unknown) => this.#onSettled({ thrown }),
    );
  }

  #finish(job: Job, results: Chunk, inputBytes: number): void {
    this.#running--;
    if (this.#isClosed) {
      this.#run.leases.release([...results, ...job.elements.slice(results.length)]);
      return;
    }
    this.#startedElements -= job.elements.length - results.length;
    this.#cut(job, results.length);
    job.status = 'finished';
    job.elements = results;
    this.#weigh(job, weigh(results));
    this.#elementBytes = Math.max(inputBytes, job.bytes / results.length);
  }

  #weigh(job: Job, bytes: number): void {
    this.#bytes += bytes - job.bytes;
    job.bytes = bytes;
  }
}
