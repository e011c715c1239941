import { performance } from 'node:perf_hooks';
import { until, type Awaitable } from '../../awaitable.ts';
import { MillraceError } from '../../errors.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import { advance, settle, type Mark } from '../../graph/mark.ts';
import { weigh } from '../../tensor/weigh.ts';
import { failCall } from '../blame.ts';
import type { CallsPlan } from '../planner.ts';
import type { Reader } from '../scheduler.ts';
import type { Scope } from '../scope.ts';
import type { Opening } from '../streams/opening.ts';
import { Stream } from '../streams/stream.ts';
import { lossError, programOf, type Program } from './program.ts';
import type { Seat } from './seat.ts';
import { withSpareThread } from './shared-pool.ts';
import { Shipping } from './shipping.ts';
import { LARGEST_PORTION, type Head, type Portion, type StepDescription } from './tasks.ts';
import { ThreadLost } from './thread.ts';

const PORTIONS_AHEAD = 3;
const LARGEST_PORTION_BYTES = 1024 * 1024;

const ISOLATION_MS = 1000;
const MAX_LOSSES_IN_A_ROW = 3;

interface Held {
  readonly elements: Chunk;
  readonly before: Mark;
  readonly bytes: number;
  handed: number;
}

/**
 * An inner dataset that pool threads read in portions. The thread that has it open is only a cache:
 * every request says where to go on from, so any other thread can take over.
 */
export class RemoteInner extends Stream implements Reader {
  readonly depth: number;
  readonly #plan: CallsPlan;
  readonly #scope: Scope;
  readonly #head: Omit<Head, 'portion'>;
  readonly #index: number;
  readonly #shipping: Shipping;
  readonly #held: Held[] = [];
  #seat: Seat | undefined;
  #program: Promise<Program> | undefined;
  /** Where the last portion that arrived ends. */
  #after!: Mark;
  #isLast = false;
  #fetching: Promise<void> | undefined;
  #lastLoss = NaN;
  #lossesInARow = 0;
  #fault: { readonly thrown: unknown } | undefined;

  constructor(plan: CallsPlan, { portion, ...head }: Head, index: number, opening: Opening) {
    const { scope, journal, mark } = opening;
    super({ run: scope.run, journal, position: mark ? mark.position + mark.skip : 0 });
    this.depth = plan.node.depth + 1;
    this.#plan = plan;
    this.#scope = scope;
    this.#head = head;
    this.#index = index;
    this.#shipping = new Shipping(scope.run, false);
    this.#seat = scope.run.scheduler.seats().find((seat) => seat.thread?.id === head.threadId);
    if (mark === undefined) this.#accept(portion);
    else this.#after = { ...mark, bookmark: journal.bookmark() };
    if (!this.#isLast) scope.run.scheduler.enrol(this);
    this.wake();
  }

  mark(): Mark {
    const first = this.#held[0] as Held | undefined;
    return first === undefined ? this.#after : advance(first.before, first.handed);
  }

  wake(): void {
    if (this.#isLast || this.isClosed || this.#fetching || this.#fault) return;
    const bytes = this.#held.reduce((sum, portion) => sum + portion.bytes, 0);
    if (this.#held.length >= PORTIONS_AHEAD || bytes * 2 > this.run.scheduler.share) return;
    this.#fetching = this.#fetch()
      .catch((thrown: unknown) => void (this.#fault = { thrown }))
      .then(() => {
        this.#fetching = undefined;
        this.wake();
      });
  }

  protected read(limit: number): Awaitable<Chunk> {
    return until(() => {
      if (this.#held.length > 0) return this.#handOn(limit);
      if (this.#fault !== undefined) throw this.#fault.thrown;
      this.wake();
      return this.#fetching?.then(() => undefined) ?? END;
    });
  }

  protected pass(): number {
    return 0;
  }

  protected canReadNow(): boolean {
    return this.#held.length > 0 || this.#isLast;
  }

  protected dispose(): void {
    this.run.scheduler.withdraw(this);
    // An inner dataset closes early only with its whole interleave, whose work this gives up.
    if (!this.#isLast && this.#seat) this.run.awaitAtClose(this.#seat.cancel(this.#head.owner));
  }

  #handOn(limit: number): Chunk {
    const [first] = this.#held;
    const chunk = first.elements.slice(first.handed, first.handed + limit);
    first.handed += chunk.length;
    if (first.handed === first.elements.length) {
      this.#held.shift();
      this.wake();
    }
    return chunk;
  }

  #accept({ elements, before, after, isLast }: Portion): void {
    const bookmark = this.journal.bookmark();
    if (before.notes !== undefined) this.journal.adopt(before.notes);
    if (elements.length > 0) {
      this.#held.push({
        elements,
        before: { ...before.mark, bookmark },
        bytes: weigh(elements),
        handed: 0,
      });
    }
    this.#after = { ...after, bookmark };
    this.#isLast = isLast;
  }

  async #fetch(): Promise<void> {
    const program = await (this.#program ??= programOf(this.#plan, this.#scope));
    if (this.isClosed) return;
    const { scheduler } = this.run;
    if (!scheduler.seats().includes(this.#seat!)) this.#seat = scheduler.anySeat();
    try {
      this.#accept(await this.#request(this.#seat!, program, LARGEST_PORTION));
    } catch (error) {
      if (!(error instanceof ThreadLost)) throw error;
      if (this.isClosed) return;
      await withSpareThread(({ seats: [seat] }) => this.#isolate((this.#seat = seat), program));
    }
  }

  async #request(seat: Seat, program: Program, limit: number): Promise<Portion> {
    const { steps, kernels, timeoutMs } = program;
    const work = {
      kind: 'portion' as const,
      owner: this.#head.owner,
      step: steps[0],
      index: this.#index,
      from: settle(this.#after),
      limit,
      byteLimit: Math.min(LARGEST_PORTION_BYTES, this.run.scheduler.share / 4),
      failuresAreDropped: this.#plan.failuresAreDropped,
    };
    const { results } = await this.#shipping.send(seat, {
      elements: [this.#head.outer],
      indices: [this.#index],
      culprit: steps[0].culprit,
      kernels,
      timeoutMs,
      toTask: (input, room) => ({ ...work, input, room }),
    });
    return (results[0] as Pick<Head, 'portion'>).portion;
  }

  /** Reads one element at a time, alone, until it has found the one that ends the thread or is past it. */
  async #isolate(seat: Seat, program: Program): Promise<void> {
    const [step] = program.steps;
    const deadline = performance.now() + ISOLATION_MS;
    for (let losses = 0; !this.#isLast && !this.isClosed;) {
      try {
        this.#accept(await this.#request(seat, program, 1));
        if (performance.now() > deadline) return;
        losses = 0;
      } catch (error) {
        if (!(error instanceof ThreadLost)) throw error;
        if (losses++ === step.rules.retries) return this.#stepOver(step, error);
      }
    }
  }

  /** A failure takes the place of the next element, and the next request skips that element. */
  #stepOver(step: StepDescription, loss: ThreadLost): void {
    const failure = failCall(lossError(step, loss), step.culprit, this.#index, this.#head.outer);
    const position = this.#after.position + this.#after.skip;
    this.#lossesInARow = position === this.#lastLoss + 1 ? this.#lossesInARow + 1 : 1;
    this.#lastLoss = position;
    if (this.#lossesInARow === MAX_LOSSES_IN_A_ROW) {
      const { code, message } = failure.error;
      const reason = `${message} (Its inner dataset cannot be read past element ${position}.)`;
      throw new MillraceError(code, reason, failure.error);
    }
    this.#held.push({ elements: [failure], before: this.#after, bytes: 0, handed: 0 });
    this.#after = advance(this.#after, 1);
  }
}
