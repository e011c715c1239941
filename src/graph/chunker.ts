import { performance } from 'node:perf_hooks';
import { clearImmediate, setImmediate } from 'node:timers';
import type { Awaitable } from '../awaitable.ts';
import { SMALL_BYTES, weigh } from '../tensor/weigh.ts';
import { CHUNK_LIMIT, type Chunk } from './chunk.ts';

/** What `produce` gives when it has no more elements. */
export const NO_MORE = Symbol('no more');

/** Makes the element at an offset in the chunk, by running a user's code. */
type Produce = (offset: number) => Awaitable<unknown>;

/**
 * Does the same for the offsets from `from` up to `to`, in one call, and stores the results. It may
 * stop sooner, and must after an object or a string. Gives the offset after its last result.
 */
type Sweep = (chunk: Chunk, from: number, to: number) => number;

const CHUNK_MS = 4;
const LONGEST_STRIDE = 256;
const UNWEIGHED_RUN = 3;

/**
 * Fills chunks one call at a time. A chunk ends when it has taken enough time or memory, or when a
 * call has to wait for the event loop: what is finished goes on then, and that call begins the next.
 */
export class Chunker {
  /** Whether the latest chunk has an object or a string. */
  gaveObjects = false;
  readonly #byteLimit: number;
  #begun: Promise<unknown> | undefined;
  /** How much of the chunk is filled. It is made at its full length, which is quicker than growing. */
  #count = 0;
  #start = 0;
  #nextCheck = 0;
  /** How many calls have lately fitted between two looks at the clock. */
  #stride = 1;
  #bytes = 0;
  #unweighed = 0;

  constructor(byteLimit: number) {
    this.#byteLimit = byteLimit;
  }

  /** Whether a call has begun whose result is in no chunk yet. */
  get isBusy(): boolean {
    return this.#begun !== undefined;
  }

  fill(limit: number, produce: Produce, sweep?: Sweep): Awaitable<Chunk> {
    const chunk: Chunk = new Array<unknown>(Math.min(limit, CHUNK_LIMIT));
    this.#start = performance.now();
    this.#nextCheck = this.#stride;
    this.gaveObjects = false;
    this.#count = this.#bytes = this.#unweighed = 0;
    if (this.#begun === undefined) this.#extend(chunk, limit, produce, sweep);
    return this.#begun === undefined ? this.#trim(chunk) : this.#fillLater(chunk, limit, produce);
  }

  #trim(chunk: Chunk): Chunk {
    if (this.#count < chunk.length) chunk.length = this.#count;
    return chunk;
  }

  /** Adds results until the chunk is complete or a call returns a promise. */
  #extend(chunk: Chunk, limit: number, produce: Produce, sweep?: Sweep): void {
    while (this.#count < limit) {
      const from = this.#count;
      const end = sweep?.(chunk, from, Math.min(limit, this.#nextCheck)) ?? from;
      const result = end > from ? chunk[(this.#count = end - 1)] : produce(from);
      if (typeof result === 'object' && result instanceof Promise) {
        this.#begun = result;
        return;
      }
      if (!this.#add(chunk, result)) return;
    }
  }

  #fillLater(chunk: Chunk, limit: number, produce: Produce): Promise<Chunk> {
    return new Promise((resolve, reject) => {
      let turn: NodeJS.Immediate | undefined;
      let isComplete = false;
      const complete = (): void => {
        isComplete = true;
        clearImmediate(turn);
        resolve(this.#trim(chunk));
      };
      const wait = (begun: Promise<unknown>): void => {
        if (this.#count > 0) turn ??= setImmediate(complete);
        begun.then(accept, reject);
      };
      const accept = (result: unknown): void => {
        if (isComplete) return;
        this.#begun = undefined;
        if (this.#add(chunk, result)) this.#extend(chunk, limit, produce);
        if (this.#begun === undefined) complete();
        else wait(this.#begun);
      };
      wait(this.#begun!);
    });
  }

  /** Says whether to go on. It looks at the clock ever more rarely, since that costs more than an element. */
  #add(chunk: Chunk, result: unknown): boolean {
    if (typeof result === 'symbol' && result === NO_MORE) return false;
    chunk[this.#count] = result;
    const count = ++this.#count;
    if ((typeof result === 'object' || typeof result === 'string') && !this.#hasRoom(result))
      return false;
    if (count < this.#nextCheck) return true;
    const hasTime = performance.now() - this.#start < CHUNK_MS;
    this.#stride = hasTime ? Math.min(count, LONGEST_STRIDE) : 1;
    this.#nextCheck = count + this.#stride;
    return hasTime;
  }

  /** After a small result, a few more are taken to be like it. */
  #hasRoom(result: unknown): boolean {
    this.gaveObjects = true;
    if (this.#unweighed-- > 0) return true;
    const bytes = weigh(result);
    this.#unweighed = bytes < SMALL_BYTES ? UNWEIGHED_RUN : 0;
    return (this.#bytes += bytes * (this.#unweighed + 1)) < this.#byteLimit;
  }
}
