import { CHUNK_LIMIT, END, isFailure, type Chunk, type Failure } from '../graph/chunk.ts';
import { integerOrInfinity } from '../graph/params.ts';
import type { Stats } from '../stats/types.ts';
import type { ElementSpec } from '../tensor/spec.ts';
import type { Standpoint } from './feed.ts';
import { Reporter } from './measuring/report.ts';
import type { Pass } from './pass.ts';
import type { Effect } from './scope.ts';

/** A pass over a dataset that can be saved at any element. */
export interface DatasetIterator<T>
  extends AsyncIterableIterator<T, undefined, undefined>, AsyncDisposable {
  readonly epoch: number;
  /** How many elements have been delivered, before a restore too. */
  readonly position: number;
  readonly elementSpec: ElementSpec;
  readonly prefix: string;
  next(): Promise<IteratorResult<T, undefined>>;
  /** Stops all work and frees files and memory. `break` calls it. */
  return(): Promise<IteratorResult<T, undefined>>;
  [Symbol.asyncIterator](): DatasetIterator<T>;
  /** The same elements, as many at a time as are ready, up to `limit`. It saves a promise for each. */
  chunks(limit?: number): AsyncIterableIterator<T[], undefined, undefined>;
  /** A checkpoint of what has been delivered. It works at any moment, also after the end. */
  save(): Uint8Array;
  /** Detaches the tensors that only this element owns, so that later ones can use their memory. */
  release(element: T): void;
  /** What each node has done so far, and which one limits the rate. It also works after the end. */
  stats(): Stats;
}

/** A consumer that never waits for I/O still lets the event loop turn, this often at least. */
const ELEMENTS_PER_CHECK = 256;

interface Fault {
  readonly thrown: unknown;
  readonly isAbort: boolean;
}

const DONE: IteratorReturnResult<undefined> = Object.freeze({ done: true, value: undefined });

export class PassIterator<T> implements DatasetIterator<T> {
  readonly #pass: Pass;
  readonly #reporter: Reporter;
  #chunk: Chunk = END;
  #chunkEffects: Effect[] = [];
  /** The feed's position at the start of the chunk. */
  #chunkStart = 0;
  #next = 0;
  /** Elements before this index can be delivered without another look. */
  #clearUpTo = 0;
  /** How many of the feed's elements were failures, which the consumer never saw. */
  #unseen = 0;
  /** What the consumer was last given, if that lies in shared memory. */
  #lent: Chunk = END;
  /** Settles after the latest call that could not be answered at once. */
  #queue: Promise<unknown> | undefined;
  /**
   * Answers the call that is waiting. It is no closure of ours: V8 makes one that is assigned to a
   * field in the old generation, where it would keep the element until a full collection.
   */
  #interrupt: ((answer: Promise<typeof DONE>) => void) | undefined;
  #hasStarted = false;
  #closedAt: Standpoint | undefined;
  #fault: Fault | undefined;

  constructor(pass: Pass) {
    const { signal } = pass;
    this.#pass = pass;
    this.#reporter = new Reporter(pass);
    if (signal?.aborted) this.#onAbort();
    else signal?.addEventListener('abort', this.#onAbort);
  }

  get epoch(): number {
    return this.#pass.epoch;
  }

  get position(): number {
    return (this.#pass.restored?.position ?? 0) + this.#chunkStart + this.#next - this.#unseen;
  }

  get elementSpec(): ElementSpec {
    return this.#pass.root.spec;
  }

  get prefix(): string {
    return `Iterator::${this.#pass.root.op}`;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    if (this.#next < this.#clearUpTo && this.#queue === undefined) {
      return Promise.resolve({ done: false, value: this.#chunk[this.#next++] as T });
    }
    return this.#enqueue(1, ([element]) => element as T);
  }

  chunks(limit = CHUNK_LIMIT): AsyncIterableIterator<T[], undefined, undefined> {
    integerOrInfinity('limit', limit, 1);
    return {
      next: () => this.#enqueue(limit, (elements) => elements as T[]),
      return: async () => (await this.return(), DONE),
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  async return(): Promise<IteratorResult<T, undefined>> {
    this.#close();
    await this.#pass.run.cleanedUp();
    return DONE;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  save(): Uint8Array {
    return this.#pass.save(this.#standpoint(), this.position);
  }

  release(element: T): void {
    if (this.#pass.course.plan.yieldsFresh) this.#pass.run.spares.reclaim(element);
  }

  stats(): Stats {
    return this.#reporter.stats();
  }

  #standpoint(): Standpoint {
    return this.#closedAt ?? this.#pass.course.feed.standAt(this.#chunkStart + this.#next);
  }

  /** Calls are answered in order, and one that is waiting is answered at once if the iterator closes. */
  #enqueue<V>(
    limit: number,
    toValue: (elements: Chunk) => V,
  ): Promise<IteratorResult<V, undefined>> {
    const answer = (): Promise<IteratorResult<V, undefined>> => this.#answer(limit, toValue);
    const result = this.#queue === undefined ? answer() : this.#queue.then(answer);
    const leave = (): void => {
      if (this.#queue === turn) this.#queue = undefined;
    };
    const turn = (this.#queue = result.then(leave, leave));
    return result;
  }

  #answer<V>(
    limit: number,
    toValue: (elements: Chunk) => V,
  ): Promise<IteratorResult<V, undefined>> {
    if (this.#closedAt !== undefined) return this.#answerClosed();
    return new Promise((resolve) => {
      this.#interrupt = resolve;
      this.#reporter.noteWait(1);
      this.#ready().then(() => {
        this.#reporter.noteWait(-1);
        this.#interrupt = undefined;
        if (this.#closedAt !== undefined) return;
        resolve({ done: false, value: toValue(this.#take(limit)) });
      }, this.#fail);
    });
  }

  /** A failure rejects one call, and later ones find the iterator done. An abort rejects them all. */
  async #answerClosed(): Promise<typeof DONE> {
    const fault = this.#fault;
    if (fault?.isAbort === false) this.#fault = undefined;
    await this.#pass.run.cleanedUp();
    if (fault !== undefined) throw fault.thrown;
    return DONE;
  }

  /** Waits until the next element is one to deliver, or closes the iterator. */
  async #ready(): Promise<void> {
    const { run } = this.#pass;
    run.reports.onFault = this.#fail;
    run.leases.release(this.#lent);
    this.#lent = END;
    if (!this.#hasStarted) await this.#pass.prepare();
    this.#hasStarted = true;
    while (this.#closedAt === undefined) {
      const wait = run.reports.flush() ?? run.slices.pause();
      const element = this.#chunk[this.#next];
      if (wait !== undefined) await wait;
      else if (this.#next === this.#chunk.length) await this.#refill();
      else if (isFailure(element)) await this.#drop(element);
      else break;
    }
    // From here on `onError` waits for the next call, since the consumer may save in between.
    run.reports.onFault = undefined;
  }

  async #refill(): Promise<void> {
    const { run, effects, course } = this.#pass;
    this.#chunkStart += this.#next;
    this.#chunk = END;
    this.#next = this.#clearUpTo = 0;
    const chunk = await course.feed.pull();
    const reporting = run.reports.flush();
    if (reporting !== undefined) await reporting;
    if (this.#closedAt !== undefined) return run.leases.release(chunk);
    this.#chunk = chunk;
    this.#chunkEffects = effects.splice(0);
    this.#applyEffectsIfDue();
    if (chunk.length === 0) this.#close();
  }

  async #drop(failure: Failure): Promise<void> {
    await this.#pass.course.drops.drop(failure, this.#pass.run);
    if (this.#closedAt !== undefined) return;
    this.#next++;
    this.#unseen++;
    this.#applyEffectsIfDue();
  }

  #take(limit: number): Chunk {
    const chunk = this.#chunk;
    const start = this.#next;
    const furthest = Math.min(chunk.length, start + Math.max(limit, ELEMENTS_PER_CHECK));
    let clear = start + 1;
    while (clear < furthest && !isFailure(chunk[clear])) clear++;
    this.#next = Math.min(clear, start + limit);
    const elements = chunk.slice(start, this.#next);
    // The last element goes the long way if effects are due with it.
    const last = this.#chunkEffects.length > 0 ? chunk.length - 1 : chunk.length;
    if (this.#pass.isShared) this.#lent = elements.slice();
    else this.#clearUpTo = Math.min(clear, last);
    this.#applyEffectsIfDue();
    return elements;
  }

  #applyEffectsIfDue(): void {
    if (this.#next < this.#chunk.length) return;
    for (const effect of this.#chunkEffects.splice(0)) effect();
  }

  readonly #onAbort = (): void => this.#close({ thrown: this.#pass.signal?.reason, isAbort: true });

  readonly #fail = (thrown: unknown): void => this.#close({ thrown, isAbort: false });

  #close(fault?: Fault): void {
    if (this.#closedAt !== undefined) return;
    this.#closedAt = this.#standpoint();
    this.#fault = fault;
    this.#pass.signal?.removeEventListener('abort', this.#onAbort);
    // Shared memory that the consumer may still be looking at is not taken back.
    this.#pass.run.leases.release(this.#chunk.slice(this.#next));
    this.#chunk = END;
    this.#clearUpTo = 0;
    this.#pass.close();
    this.#reporter.close();
    this.#interrupt?.(this.#answerClosed());
  }
}
