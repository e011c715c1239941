import { hasFailure, type Chunk } from '../../graph/chunk.ts';
import type { Journal, Notes } from '../../graph/journal.ts';
import { callOf } from '../../graph/node.ts';
import { culpritOf, failCall } from '../blame.ts';
import { toIndices } from '../codec/parcel.ts';
import type { CallsPlan } from '../planner.ts';
import { afterCall } from '../row-calls.ts';
import type { Scope } from '../scope.ts';
import type { Processor } from '../streams/job-queue.ts';
import type { Opening } from '../streams/opening.ts';
import { innerKey } from '../streams/surroundings.ts';
import { guiltyStep, lossError, programOf, type Program } from './program.ts';
import type { Seat } from './seat.ts';
import { withSpareThread } from './shared-pool.ts';
import { Shipping, type Delivery } from './shipping.ts';
import { LARGEST_PORTION, newOwner, TASK_MS, type CallTask } from './tasks.ts';
import { Recalled, ThreadLost } from './thread.ts';

const LARGEST_JOB = 8192;
/** Rows are objects. With more in flight, they outlive the collections of the young generation. */
const LARGEST_JOB_OF_ROWS = 2048;
/** A few cheap elements say little of the next thousand, so jobs grow in steps. */
const GROWTH = 8;
/** Finished jobs may wait behind a slow one. This many for each that runs keeps the threads busy. */
const WINDOW_FACTOR = 3;

/** Runs a stage's kernels in the pool. */
export class KernelCalls implements Processor {
  jobSize = 1;
  readonly maxElements = Infinity;
  readonly #plan: CallsPlan;
  readonly #scope: Scope;
  readonly #journal: Journal;
  readonly #shipping: Shipping;
  readonly #stacking: CallTask['stacking'];
  readonly #owner = newOwner();
  readonly #usedSeats = new Set<Seat>();
  #program: Program | 'loading' | { readonly error: unknown } | undefined;
  #msEach: number | undefined;
  #isClosed = false;

  constructor(plan: CallsPlan, { scope, journal }: Opening) {
    this.#plan = plan;
    this.#scope = scope;
    this.#journal = journal;
    const { stacking } = plan;
    this.#stacking = stacking && {
      collation: stacking.collation,
      culprit: { ...culpritOf(stacking.node) },
    };
    this.#shipping = new Shipping(scope.run, plan.yieldsShared);
  }

  get maxJobs(): number {
    const { concurrency } = this.#plan;
    const { threads, depth } = this.#scope.run.scheduler;
    return (concurrency === 'auto' ? threads * depth : concurrency) * WINDOW_FACTOR;
  }

  /** A stage with nothing running may always start a task, whatever the other stages hold. */
  canStart(running: number): boolean {
    if (this.#program === undefined) this.#loadProgram();
    if (this.#program === 'loading') return false;
    const { concurrency } = this.#plan;
    if (concurrency !== 'auto') return running < concurrency;
    return running === 0 || this.#scope.run.scheduler.freeSeat() !== undefined;
  }

  async process(elements: Chunk, indices: readonly number[], byteLimit: number): Promise<Chunk> {
    const program = this.#program as Program | { readonly error: unknown };
    if ('error' in program) throw program.error;
    const { scheduler, leases } = this.#scope.run;
    const seat = scheduler.freeSeat() ?? scheduler.anySeat();
    const sent = this.#send(seat, program, elements, indices, byteLimit);
    let results: Chunk;
    try {
      results = this.#measure(await scheduler.occupy(seat, this.#msEach !== undefined, sent));
    } catch (error) {
      if (error instanceof Recalled && !this.#isClosed)
        return this.process(elements, indices, byteLimit);
      if (!(error instanceof ThreadLost || error instanceof Recalled)) throw error;
      results = await this.#isolate(program, elements, indices);
    }
    leases.release(elements.slice(0, results.length));
    const keepsRows = this.#plan.rows === 'kept';
    if (!this.#plan.input.yieldsRows || !(keepsRows || hasFailure(results))) return results;
    return results.map((result, i) => afterCall(elements[i], result, keepsRows));
  }

  close(): void {
    this.#isClosed = true;
    const cancelled = Promise.all([...this.#usedSeats].map((seat) => seat.cancel(this.#owner)));
    // Only inner datasets hold anything, such as files, that is worth the consumer's wait.
    if (callOf(this.#plan.node)?.yields === 'inner') this.#scope.run.awaitAtClose(cancelled);
  }

  #loadProgram(): void {
    const { scheduler } = this.#scope.run;
    this.#program = 'loading';
    // The threads start while the kernels are being found.
    scheduler.seats();
    void programOf(this.#plan, this.#scope)
      .catch((error: unknown) => ({ error }))
      .then((program) => {
        this.#program = program;
        scheduler.wake();
      });
  }

  #send(
    seat: Seat,
    { steps, kernels, timeoutMs }: Program,
    elements: Chunk,
    indices: readonly number[],
    byteLimit: number,
    firstPortion = LARGEST_PORTION,
  ): Promise<Delivery> {
    this.#usedSeats.add(seat);
    const work = {
      kind: 'call' as const,
      owner: this.#owner,
      steps,
      indices: toIndices(indices),
      byteLimit,
      stacking: this.#stacking,
      tabulates: this.#plan.rows === 'made',
      firstPortion,
      failuresAreDropped: this.#plan.failuresAreDropped,
      notes: this.#innerNotes(indices),
    };
    return this.#shipping.send(seat, {
      elements,
      indices,
      culprit: steps[0].culprit,
      kernels,
      timeoutMs,
      isMovable: true,
      isKept: steps[0].rules.yields === 'inner',
      toTask: (input, room) => ({ ...work, input, room }),
    });
  }

  #innerNotes(indices: readonly number[]): Map<number, Notes> | undefined {
    const known = this.#journal.consumersNotes?.inputs;
    if (known === undefined) return undefined;
    return new Map(
      indices.flatMap((index) => {
        const notes = known.get(innerKey(index));
        return notes === undefined ? [] : [[index, notes] as const];
      }),
    );
  }

  #measure({ results, ms, waitedMs }: Delivery): Chunk {
    this.#scope.run.scheduler.noteDelay(waitedMs / Math.max(ms, TASK_MS / 2));
    const msEach = ms / results.length;
    // The first calls are slow while the code is compiled, so good news is believed at once.
    this.#msEach = Math.min(msEach, (msEach + (this.#msEach ?? msEach)) / 2);
    const grown = Math.max(this.jobSize, results.length * GROWTH);
    const largest = this.#plan.input.yieldsRows ? LARGEST_JOB_OF_ROWS : LARGEST_JOB;
    this.jobSize = Math.max(1, Math.min(Math.round(TASK_MS / this.#msEach), grown, largest));
    return results;
  }

  /** Runs the elements of a lost task again, alone and one by one, to find the one to blame. */
  async #isolate(program: Program, elements: Chunk, indices: readonly number[]): Promise<Chunk> {
    if (this.#isClosed) return elements.map(() => undefined);
    return withSpareThread(async (seat) => {
      const results: Chunk = [];
      for (const [i, element] of elements.entries()) {
        results.push(await this.#runAlone(seat, program, element, indices[i]));
      }
      this.#usedSeats.delete(seat);
      return results;
    });
  }

  async #runAlone(seat: Seat, program: Program, element: unknown, index: number): Promise<unknown> {
    for (let losses = 0; !this.#isClosed;) {
      try {
        // An inner dataset is only opened here. Its own reader finds out if an element is to blame.
        return (
          await this.#send(seat, program, [element], [index], this.#scope.run.scheduler.share, 0)
        ).results[0];
      } catch (error) {
        if (error instanceof Recalled) continue;
        if (!(error instanceof ThreadLost)) throw error;
        const step = guiltyStep(program, error);
        if (losses++ < step.rules.retries) continue;
        return failCall(lossError(step, error), step.culprit, index, element);
      }
    }
    return undefined;
  }
}
