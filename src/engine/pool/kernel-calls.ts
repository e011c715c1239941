import { hasFailure, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Journal, Notes } from '../../graph/journal.ts';
import { callOf } from '../../graph/node.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { spend } from '../../tensor/table/spend.ts';
import { culpritOf, failCall } from '../blame.ts';
import { toIndices } from '../codec/parcel.ts';
import type { Account } from '../measuring/account.ts';
import type { CallsPlan } from '../planner.ts';
import { afterCall } from '../row-calls.ts';
import type { Scope } from '../scope.ts';
import type { Opening } from '../streams/opening.ts';
import type { Allowance, Processor } from '../streams/processor.ts';
import { innerKey } from '../streams/surroundings.ts';
import { TaskTuner } from '../tuning/tasks.ts';
import { guiltyStep, lossError, programOf, type Program } from './program.ts';
import type { Seat } from './seat.ts';
import { withSpareThread } from './shared-pool.ts';
import { Shipping, type Delivery } from './shipping.ts';
import { LARGEST_PORTION, newOwner, sharedClock, type CallTask } from './tasks.ts';
import { Recalled, ThreadLost } from './thread.ts';

/** Finished jobs may wait behind a slow one. This many for each that runs keeps the threads busy. */
const WINDOW_FACTOR = 3;
const WINDOW_STRETCH = 16;

/** Rows are copied into a task and out again, which is quicker while they fit a core's cache. */
const TASK_BYTES_OF_ROWS = 1280 * 1024;

/** Runs a stage's kernels in the pool. */
export class KernelCalls implements Processor {
  readonly maxElements = Infinity;
  readonly maxStretch: number;
  readonly isPooled = true;
  readonly #account: Account;
  readonly #tuner: TaskTuner;
  readonly #plan: CallsPlan;
  readonly #scope: Scope;
  readonly #journal: Journal;
  readonly #shipping: Shipping;
  readonly #stacking: CallTask['stacking'];
  readonly #owner = newOwner();
  readonly #usedSeats = new Set<Seat>();
  #program: Program | 'loading' | { readonly error: unknown } | undefined;
  #isClosed = false;

  constructor(plan: CallsPlan, { scope, journal }: Opening, account: Account) {
    this.maxStretch = plan.concurrency === 'auto' ? WINDOW_STRETCH : 1;
    this.#account = account;
    this.#tuner = new TaskTuner(scope.run.scheduler, plan);
    this.#plan = plan;
    this.#scope = scope;
    this.#journal = journal;
    const { stacking } = plan;
    this.#stacking = stacking && {
      collation: stacking.collation,
      culprit: { ...culpritOf(stacking.node) },
    };
    if (stacking !== undefined) account.stacksFor(stacking.node);
    this.#shipping = new Shipping(scope.run, account, plan.yieldsShared);
  }

  get jobSize(): number {
    return this.#tuner.size;
  }

  get jobBytes(): number | undefined {
    return this.#plan.input.yieldsRows ? TASK_BYTES_OF_ROWS : undefined;
  }

  get concurrency(): number {
    return this.#tuner.concurrency;
  }

  get maxJobs(): number {
    return this.concurrency * WINDOW_FACTOR;
  }

  canStart(running: number): boolean {
    if (this.#program === undefined) this.#loadProgram();
    return this.#program !== 'loading' && this.#tuner.admits(running);
  }

  noteStarved(): void {
    this.#tuner.noteStarved();
  }

  async process(
    elements: Packed,
    indices: readonly number[],
    allowance: Allowance,
  ): Promise<Packed> {
    const program = this.#program as Program | { readonly error: unknown };
    if ('error' in program) throw program.error;
    const { scheduler, leases } = this.#scope.run;
    const seat = scheduler.freeSeat() ?? scheduler.anySeat();
    const sent = this.#send(seat, program, elements, indices, allowance);
    let results: Packed;
    try {
      const delivery = await scheduler.occupy(seat, this.#tuner.busyPart, sent);
      const list =
        this.#stacking &&
        (expand(elements).find((element) => !isFailure(element)) as Packed | undefined);
      this.#tuner.note(delivery, list?.length ?? 1);
      ({ results } = delivery);
    } catch (error) {
      if (error instanceof Recalled && !this.#isClosed)
        return this.process(elements, indices, allowance);
      if (!(error instanceof ThreadLost || error instanceof Recalled)) throw error;
      results = await this.#isolate(program, expand(elements), indices);
    }
    const done = results.length < elements.length ? elements.slice(0, results.length) : elements;
    leases.release(done);
    const keepsRows = this.#plan.rows === 'kept';
    if (this.#plan.input.yieldsRows && !keepsRows) spend(done);
    if (!this.#plan.input.yieldsRows || !(keepsRows || hasFailure(results))) return results;
    const inputs = expand(elements);
    return expand(results).map((result, i) => afterCall(inputs[i], result, keepsRows));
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

  async #send(
    seat: Seat,
    { steps, kernels, timeoutMs }: Program,
    elements: Packed,
    indices: readonly number[],
    { byteLimit, surprisingBytes }: Allowance,
    firstPortion = LARGEST_PORTION,
  ): Promise<Delivery> {
    this.#usedSeats.add(seat);
    const work = {
      kind: 'call' as const,
      owner: this.#owner,
      steps,
      indices: toIndices(indices),
      byteLimit,
      expecting: { atMostBytes: surprisingBytes, sentAt: sharedClock() },
      stacking: this.#stacking,
      tabulates: this.#plan.rows === 'made',
      firstPortion,
      failuresAreDropped: this.#plan.failuresAreDropped,
      notes: this.#innerNotes(indices),
    };
    const delivery = await this.#shipping.send(seat, {
      elements,
      indices,
      culprit: steps[0].culprit,
      kernels,
      timeoutMs,
      isMovable: true,
      isKept: steps[0].rules.yields === 'inner',
      toTask: (input, room) => ({ ...work, input, room }),
    });
    this.#account.enterCalls(delivery.usage?.steps ?? []);
    return delivery;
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
    const allowance = { byteLimit: this.#scope.run.scheduler.share, surprisingBytes: Infinity };
    for (let losses = 0; !this.#isClosed;) {
      try {
        // An inner dataset is only opened here. Its own reader finds out if an element is to blame.
        const { results } = await this.#send(seat, program, [element], [index], allowance, 0);
        return expand(results)[0];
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
