import { performance } from 'node:perf_hooks';
import { until, type Awaitable } from '../../awaitable.ts';
import { MillraceError } from '../../errors.ts';
import { END, type Chunk } from '../../graph/chunk.ts';
import { advance, settle, type Mark } from '../../graph/mark.ts';
import { expand } from '../../graph/packed.ts';
import { heftOf } from '../../tensor/weigh.ts';
import { failCall } from '../blame.ts';
import { Account } from '../measuring/account.ts';
import type { CallsPlan } from '../planner.ts';
import { Holding, type Reader } from '../scheduler.ts';
import type { Scope } from '../scope.ts';
import type { Opening } from '../streams/opening.ts';
import { Stream } from '../streams/stream.ts';
import { lossError, programOf, type Program } from './program.ts';
import type { Seat } from './seat.ts';
import { withSpareThread } from './shared-pool.ts';
import { Shipping } from './shipping.ts';
import { LARGEST_PORTION, type Head, type Portion, type Reopening } from './tasks.ts';
import { Recalled, ThreadLost } from './thread.ts';

const PORTIONS_AHEAD = 3;
const LARGEST_PORTION_BYTES = 1024 * 1024;

/** How long to read one element at a time before the loss of a thread is put down to chance. */
const ISOLATION_MS = 1000;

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
  readonly #holding: Holding;
  #seat: Seat | undefined;
  #program: Promise<Program> | undefined;
  /** Where the last portion that arrived ends. */
  #after: Mark;
  #isLast = false;
  #fetching: Promise<void> | undefined;
  #fault: { readonly thrown: unknown } | undefined;

  constructor(plan: CallsPlan, { portion, ...head }: Head, index: number, opening: Opening) {
    const { scope, journal, mark } = opening;
    super({ run: scope.run, journal, position: mark ? mark.position + mark.skip : 0 });
    this.depth = plan.node.depth + 1;
    this.#plan = plan;
    this.#scope = scope;
    this.#head = head;
    this.#index = index;
    this.#shipping = new Shipping(scope.run, new Account([plan.node], scope), false);
    this.#holding = new Holding(scope.run.scheduler);
    this.#seat = scope.run.scheduler.seats().find((seat) => seat.thread?.id === head.threadId);
    const start = mark ?? { op: head.op, position: 0, skip: 0, state: undefined, inputs: [] };
    this.#after = { ...start, bookmark: journal.bookmark() };
    if (mark === undefined) this.#accept(portion);
    if (!this.#isLast) scope.run.scheduler.enrol(this);
    this.wake();
  }

  mark(): Mark {
    const first = this.#held[0] as Held | undefined;
    return first === undefined ? this.#after : advance(first.before, first.handed);
  }

  override readyCount(): number {
    const first = this.#held[0] as Held | undefined;
    return first === undefined ? 0 : first.elements.length - first.handed;
  }

  wake(): void {
    if (this.#isLast || this.isClosed || this.#fetching || this.#fault) return;
    const { bytes } = this.#holding;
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
    this.#holding.close();
    // An inner dataset closes early only with its whole interleave, whose work this gives up.
    if (!this.#isLast && this.#seat) this.run.awaitAtClose(this.#seat.cancel(this.#head.owner));
  }

  #handOn(limit: number): Chunk {
    const [first] = this.#held;
    const chunk = first.elements.slice(first.handed, first.handed + limit);
    first.handed += chunk.length;
    if (first.handed === first.elements.length) {
      this.#held.shift();
      this.#holding.change(-first.bytes);
      this.wake();
    }
    return chunk;
  }

  #accept({ elements, after, notes, drops, files, calls, isLast }: Portion): void {
    for (const [path, version] of files) this.#scope.onFile?.(path, version);
    const before = this.#after;
    const bookmark = this.journal.bookmark();
    if (notes !== undefined) this.journal.adopt(notes);
    for (const drop of drops) this.run.reports.onDrop?.(drop);
    this.run.books.tallyOf(this.#scope.host ?? this.#plan.node).absorb({ inner: calls });
    const { bytes } = heftOf(elements);
    this.#holding.change(bytes);
    if (elements.length > 0) this.#held.push({ elements, before, bytes, handed: 0 });
    this.#after = after === undefined ? advance(before, elements.length) : { ...after, bookmark };
    this.#isLast = isLast;
  }

  async #fetch(): Promise<void> {
    const program = await (this.#program ??= programOf(this.#plan, this.#scope));
    if (this.isClosed) return;
    const { scheduler } = this.run;
    if (!scheduler.seats().includes(this.#seat!)) this.#seat = scheduler.anySeat();
    try {
      this.#accept(await this.#request(program, this.#after, LARGEST_PORTION));
    } catch (error) {
      if (error instanceof Recalled || this.isClosed) return;
      if (!(error instanceof ThreadLost)) throw error;
      await withSpareThread((seat) => this.#isolate(seat, program));
    }
  }

  /** The outer element and the mark may be large, so they are sent only if the thread needs them. */
  async #request(program: Program, from: Mark, limit: number): Promise<Portion> {
    const { steps, kernels, timeoutMs } = program;
    const seat = this.#seat!;
    const work = {
      kind: 'portion' as const,
      owner: this.#head.owner,
      step: steps[0],
      index: this.#index,
      position: from.position + from.skip,
      limit,
      isSerial: limit <= 1,
      byteLimit: Math.min(LARGEST_PORTION_BYTES, this.run.scheduler.share / 4),
      failuresAreDropped: this.#plan.failuresAreDropped,
    };
    const send = async (elements: Reopening[]): Promise<Portion | undefined> => {
      if (this.isClosed) throw new Recalled();
      const { results } = await this.#shipping.send(seat, {
        elements,
        indices: [this.#index],
        culprit: steps[0].culprit,
        kernels,
        timeoutMs,
        isKept: true,
        toTask: (input, room) => ({ ...work, input, room }),
      });
      return (expand(results)[0] as Pick<Head, 'portion'> | undefined)?.portion;
    };
    return (await send([])) ?? (await send([{ outer: this.#head.outer, ...settle(from) }]))!;
  }

  /** Reads one element at a time, alone, until it has found the one that ends the thread or is past it. */
  async #isolate(seat: Seat, program: Program): Promise<void> {
    const deadline = performance.now() + ISOLATION_MS;
    this.#seat = seat;
    for (let losses = 0; !this.#isLast && !this.isClosed;) {
      try {
        this.#accept(await this.#request(program, this.#after, 1));
        if (performance.now() > deadline) return;
        losses = 0;
      } catch (error) {
        if (error instanceof Recalled) return;
        if (!(error instanceof ThreadLost)) throw error;
        if (losses++ === program.steps[0].rules.retries) return this.#stepOver(program, error);
      }
    }
  }

  /** A failure takes the place of the next element, if the dataset can skip that without running it. */
  async #stepOver(program: Program, loss: ThreadLost): Promise<void> {
    const [step] = program.steps;
    const failure = failCall(lossError(step, loss), step.culprit, this.#index, this.#head.outer);
    const past = advance(this.#after, 1);
    try {
      await this.#request(program, past, 0);
    } catch (error) {
      if (error instanceof Recalled) return;
      const { code, message } = failure.error;
      const reason = `${message} (Its inner dataset cannot be read past that element.)`;
      throw new MillraceError(code, reason, failure.error);
    }
    this.#held.push({ elements: [failure], before: this.#after, bytes: 0, handed: 0 });
    this.#after = past;
  }
}
