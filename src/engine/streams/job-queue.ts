import { join, type Packed } from '../../graph/packed.ts';
import type { Gauges } from '../../stats/station.ts';
import { heftOf } from '../../tensor/weigh.ts';
import type { Run } from '../run.ts';
import { Holding } from '../scheduler.ts';
import type { Effect } from '../scope.ts';
import { ElementSize } from '../tuning/element-size.ts';
import { Stretch } from '../tuning/stretch.ts';
import type { Processor } from './processor.ts';

/** Consecutive work: waiting to start, running, or finished and being handed on. */
export interface Job {
  status: 'waiting' | 'running' | 'finished';
  /** Inputs until it has finished, and results afterwards. */
  elements: Packed;
  /** The elements' positions in the input. Never changed in place, so that marks can hold it. */
  indices: readonly number[];
  handed: number;
  bytes: number;
  /** Due when the last element is handed on. */
  effects: Effect[];
}

export interface JobParts {
  readonly processor: Processor;
  /** Where a position lies in the pipeline as written, if not just there. */
  readonly indexAt?: ((position: number) => number) | undefined;
}

/** A job may be twice its guess and this part of the stage's share, and still be no surprise. */
const SLACK = 1 / 512;

/** The jobs of one stage in order. It cuts them to size, and starts them while there is room. */
export class JobQueue {
  readonly jobs: Job[] = [];
  /** How many results have been handed on. */
  handed = 0;
  readonly #run: Run;
  readonly #processor: Processor;
  readonly #indexAt: JobParts['indexAt'];
  readonly #onSettled: (error?: { readonly thrown: unknown }) => void;
  readonly #size = new ElementSize();
  readonly #stretch: Stretch;
  readonly #holding: Holding;
  /** No job before this place is waiting. */
  #firstWaiting = 0;
  #running = 0;
  #started = 0;
  #startedElements = 0;
  #made = 0;
  #latestLength = 1;
  #isClosed = false;

  constructor(
    run: Run,
    { processor, indexAt }: JobParts,
    onSettled: (error?: { readonly thrown: unknown }) => void,
  ) {
    this.#run = run;
    this.#processor = processor;
    this.#indexAt = indexAt;
    this.#onSettled = onSettled;
    this.#stretch = new Stretch(processor.maxStretch);
    this.#holding = new Holding(run.scheduler);
  }

  /** How many more elements to read, so that one full job is waiting. */
  get appetite(): number {
    const last = this.jobs.at(-1);
    const size = this.#jobSize();
    if (last !== undefined && !this.#hasRoom(size, 0)) return 0;
    const waiting = last?.status === 'waiting' ? last : undefined;
    if (waiting !== undefined && waiting.bytes >= this.#byteLimit) return 0;
    const most = Math.min(size, this.#processor.maxElements - this.#startedElements);
    return most - (waiting?.elements.length ?? 0);
  }

  get gauges(): Gauges {
    const { concurrency, isPooled, maxElements } = this.#processor;
    const affordable = Math.floor(this.#run.scheduler.share / (this.#size.mean ?? 1));
    const capacity = Math.min(maxElements, this.#maxJobs * this.#latestLength, affordable);
    const bufferSize = this.#isClosed ? 0 : this.#made - this.handed;
    return {
      concurrency,
      chunkSize: isPooled ? this.#jobSize() : undefined,
      bufferSize,
      bufferCapacity: Math.max(1, capacity, bufferSize),
      handedPart: this.#made === 0 ? 1 : this.handed / this.#made,
      isShortOfMemory: affordable < (concurrency ?? 0),
    };
  }

  /** Adds to the last job if `mayJoin` and it is still waiting. */
  add(elements: Packed, indices: readonly number[], effects: Effect[], mayJoin: boolean): void {
    let job = this.jobs.at(-1);
    if (mayJoin && job?.status === 'waiting') {
      job.elements = join([job.elements, elements]);
      job.indices = job.indices.concat(indices);
      job.effects.push(...effects);
    } else this.jobs.push((job = waitingJob(elements, indices, effects)));
    this.#weigh(job, job.bytes + heftOf(elements).bytes);
  }

  /** The first job always starts, however large, so that the stage cannot come to a halt. */
  startJobs(): void {
    for (; this.#firstWaiting < this.jobs.length && !this.#isClosed; this.#firstWaiting++) {
      const job = this.jobs[this.#firstWaiting];
      if (job.status !== 'waiting') continue;
      const size = Math.min(this.#jobSize(), job.elements.length);
      const inputBytes = (job.bytes * size) / job.elements.length;
      if (this.#firstWaiting > 0 && !this.#hasRoom(size, inputBytes)) return;
      if (!this.#processor.canStart(this.#running)) return;
      this.#cut(job, size);
      this.#start(job);
    }
  }

  /** Hands on up to `limit` results of a finished job. */
  take(job: Job, limit: number): Packed {
    const { elements, handed } = job;
    const chunk =
      handed === 0 && elements.length <= limit ? elements : elements.slice(handed, handed + limit);
    this.#startedElements -= chunk.length;
    this.handed += chunk.length;
    job.handed += chunk.length;
    if (job.handed < job.indices.length) {
      this.#weigh(job, Math.max(0, job.bytes - heftOf(chunk).bytes));
    } else {
      this.remove(job);
      this.#started--;
    }
    return chunk;
  }

  remove(job: Job): void {
    const place = this.jobs.indexOf(job);
    if (place === 0) this.jobs.shift();
    else this.jobs.splice(place, 1);
    if (place < this.#firstWaiting) this.#firstWaiting--;
    this.#weigh(job, 0);
  }

  /** The consumer has to wait. Says whether that made room for more jobs. */
  noteStarved(): boolean {
    this.#processor.noteStarved?.();
    return this.#stretch.noteStarved();
  }

  close(): void {
    this.#isClosed = true;
    for (const { status, elements, handed } of this.jobs) {
      if (status !== 'running') this.#run.leases.release(elements.slice(handed));
    }
    this.jobs.length = 0;
    this.#holding.close();
    this.#processor.close();
  }

  get #byteLimit(): number {
    return this.#run.scheduler.chunkBytes;
  }

  get #maxJobs(): number {
    return this.#processor.maxJobs * this.#stretch.factor;
  }

  #jobSize(): number {
    const { mean } = this.#size;
    if (mean === undefined) return 1;
    const { jobSize, jobBytes = Infinity } = this.#processor;
    const bytes = Math.min(jobBytes, this.#byteLimit);
    return Math.max(1, Math.min(jobSize, Math.floor(bytes / mean)));
  }

  /** Whether a job of `size` may start, of which `heldBytes` are counted already. */
  #hasRoom(size: number, heldBytes: number): boolean {
    if (this.#started >= this.#maxJobs) {
      if (this.#running * 2 < (this.#processor.concurrency ?? 1)) this.#stretch.noteFull();
      return false;
    }
    const more = Math.max(0, this.#size.bytesFor(size) - heldBytes);
    return this.#holding.bytes + more <= this.#run.scheduler.share;
  }

  /** Leaves the first `size` elements in the job, and puts the rest in a waiting one after it. */
  #cut(job: Job, size: number): void {
    if (size === job.indices.length) return;
    const rest = waitingJob(
      job.elements.slice(size),
      job.indices.slice(size),
      job.effects.splice(0),
    );
    const place = this.jobs.lastIndexOf(job) + 1;
    this.jobs.splice(place, 0, rest);
    this.#firstWaiting = Math.min(this.#firstWaiting, place);
    job.elements = job.elements.slice(0, size);
    job.indices = job.indices.slice(0, size);
    this.#weigh(job, heftOf(job.elements).bytes);
    this.#weigh(rest, heftOf(rest.elements).bytes);
  }

  #start(job: Job): void {
    const { elements, indices } = job;
    const inputBytes = job.bytes / elements.length;
    job.status = 'running';
    this.#running++;
    this.#started++;
    this.#startedElements += elements.length;
    this.#weigh(job, Math.max(job.bytes, this.#size.bytesFor(elements.length)));
    const results = this.#processor.process(
      elements,
      this.#indexAt === undefined ? indices : indices.map(this.#indexAt),
      {
        byteLimit: this.#byteLimit,
        surprisingBytes: job.bytes * 2 + this.#run.scheduler.share * SLACK,
      },
    );
    if (!(results instanceof Promise)) return this.#finish(job, results, inputBytes);
    results.then(
      (arrived) => {
        this.#finish(job, arrived, inputBytes);
        this.#onSettled();
      },
      (thrown: unknown) => this.#onSettled({ thrown }),
    );
  }

  #finish(job: Job, results: Packed, inputBytes: number): void {
    this.#running--;
    if (this.#isClosed) {
      this.#run.leases.release(join([results, job.elements.slice(results.length)]));
      return;
    }
    this.#startedElements -= job.elements.length - results.length;
    if (results.length === 0) return this.#putBack(job, inputBytes);
    this.#cut(job, results.length);
    const heft = heftOf(results);
    job.status = 'finished';
    job.elements = results;
    this.#made += this.#latestLength = results.length;
    this.#weigh(job, heft.bytes);
    this.#size.note(inputBytes, heft, results.length);
  }

  #putBack(job: Job, inputBytes: number): void {
    job.status = 'waiting';
    this.#started--;
    this.#firstWaiting = Math.min(this.#firstWaiting, this.jobs.indexOf(job));
    this.#weigh(job, inputBytes * job.elements.length);
  }

  #weigh(job: Job, bytes: number): void {
    this.#holding.change(bytes - job.bytes);
    job.bytes = bytes;
  }
}

function waitingJob(elements: Packed, indices: readonly number[], effects: Effect[]): Job {
  return { status: 'waiting', elements, indices, handed: 0, bytes: 0, effects };
}
