import { until, whenReady, type Awaitable } from '../../awaitable.ts';
import { MillraceError } from '../../errors.ts';
import {
  CHUNK_LIMIT,
  END,
  failedInReplay,
  Failure,
  hasFailure,
  isFailure,
  isNewFailure,
  type Chunk,
} from '../../graph/chunk.ts';
import type { Journal } from '../../graph/journal.ts';
import type { Mark } from '../../graph/mark.ts';
import type { Input, KnownFailure } from '../../graph/operator.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { Picks } from '../../graph/picks.ts';
import type { Meter } from '../measuring/meter.ts';
import type { Run } from '../run.ts';

export interface Start {
  readonly run: Run;
  readonly journal: Journal;
  readonly position: number;
  /** Elements to replay and pass over before the first is given. */
  readonly skip?: number;
  readonly meter?: Meter | undefined;
}

/** All that every stream does, whatever makes its elements: counting, replaying, pausing, closing. */
export abstract class Stream implements Input {
  readonly journal: Journal;
  readonly meter: Meter | undefined;
  /** Set by a consumer whose later positions depend on which elements fail. */
  isJournaled = false;
  /** Set by such a consumer if it can leave a gap for an element that fails only in a replay. */
  canLeaveGaps = false;
  protected readonly run: Run;
  /** How many elements have been read or passed over, replayed ones too. */
  protected given: number;
  protected owed: number;
  isClosed = false;
  isSound = false;
  #hasEnded = false;

  constructor({ run, journal, position, skip = 0, meter }: Start) {
    this.meter = meter;
    this.run = run;
    this.journal = journal;
    this.given = position;
    this.owed = skip;
  }

  get position(): number {
    return this.given + this.owed;
  }

  abstract mark(): Mark;
  protected abstract read(limit: number): Awaitable<Packed>;
  /** Passes over up to `count` elements without reading them, and says how many. */
  protected abstract pass(count: number, picks: Picks | undefined): Awaitable<number>;
  protected abstract canReadNow(): boolean;
  protected abstract dispose(): void;

  pull(limit: number): Awaitable<Chunk> {
    return whenReady(this.pullPacked(limit), expand);
  }

  pullPacked(limit: number): Awaitable<Packed> {
    const stopwatch = this.meter?.stopwatch.begin();
    return stopwatch ? stopwatch.endAfter(this.#pull(limit)) : this.#pull(limit);
  }

  skip(count: number, picks?: Picks): Awaitable<number> {
    const stopwatch = this.meter?.stopwatch.begin();
    const passed = whenReady(this.owed > 0 ? this.#repay() : undefined, () =>
      picks === undefined ? this.#skip(count, picks) : this.#skipInReplay(count, picks),
    );
    return stopwatch ? stopwatch.endAfter(passed) : passed;
  }

  replay(count: number, picks: Picks): Awaitable<void> {
    const end = this.position + count;
    return whenReady(this.skip(count, picks), (passed) => {
      if (passed === count) return;
      throw new MillraceError(
        'ERR_CHECKPOINT_MISMATCH',
        `An input had given ${end} elements when the checkpoint was saved, ` +
          `but now it ends after ${this.given}. Its data or a function has changed.`,
      );
    });
  }

  length(): Awaitable<number> {
    throw new MillraceError('ERR_UNSUPPORTED', 'This input has no random access.');
  }

  hasReady(): boolean {
    return this.#hasEnded || (this.owed === 0 && this.canReadNow());
  }

  readyCount(): number {
    return 0;
  }

  knownFailures(): KnownFailure[] {
    return [...(this.journal.inherited?.failed ?? [])]
      .filter(([position]) => position >= this.position)
      .map(([position, isDismissed]) => ({ position, isDismissed }))
      .toSorted((a, b) => a.position - b.position);
  }

  wasSound(position: number): boolean {
    const notes = this.journal.inherited;
    if (notes === undefined || this.run.replays === 0) return false;
    return position < notes.reach && !notes.failed.has(position);
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.dispose();
    this.meter?.stopwatch.close();
  }

  protected get isReplaying(): boolean {
    return this.run.replays > 0 && this.meter?.isReplaying === true;
  }

  /** Whether the latest chunk is sure to have no failure. */
  protected gaveSound(): boolean {
    return false;
  }

  /** Runs what is to count as this stream's work, although it may follow a wait. */
  protected work<T>(run: () => T): T {
    return this.meter === undefined ? run() : this.meter.stopwatch.work(run);
  }

  #pull(limit: number): Awaitable<Packed> {
    if (this.owed > 0) return whenReady(this.#repay(), () => this.#pull(limit));
    this.isSound = false;
    const chunk = this.#read(limit);
    if (!this.isJournaled && this.journal.inherited === undefined) return chunk;
    return whenReady(chunk, (arrived) => this.#review(arrived));
  }

  #skipInReplay(count: number, picks: Picks): Awaitable<number> {
    const first = picks.found.length;
    const positions = picks.within(count).map((offset) => this.given + offset);
    this.#countReplays(1);
    return whenReady(this.#skip(count, picks), (passed) => {
      this.#countReplays(-1);
      for (let i = first; i < picks.found.length; i++) {
        picks.found[i] = this.#recall(picks.found[i], positions[i - first]);
      }
      this.meter?.passOver(picks.found.slice(first));
      return passed;
    });
  }

  #countReplays(by: number): void {
    this.run.replays += by;
    if (this.meter !== undefined) this.meter.replays += by;
  }

  /** Goes on after the event loop has turned. */
  #after<T>(turn: Promise<void>, goOn: () => Awaitable<T>): Promise<T> {
    this.meter?.stopwatch.pause();
    return turn.then(() => this.work(goOn));
  }

  #repay(): Awaitable<void> {
    const count = this.owed;
    this.owed = 0;
    return this.replay(count, new Picks());
  }

  #read(limit: number): Awaitable<Packed> {
    if (this.#hasEnded) return END;
    if (this.isClosed) throw closed();
    const pause = this.run.slices.pause();
    if (pause !== undefined) return this.#after(pause, () => this.#read(limit));
    return whenReady(this.read(limit), this.#count);
  }

  readonly #count = (chunk: Packed): Packed => {
    if (this.isClosed) {
      this.run.leases.release(chunk);
      throw closed();
    }
    if (this.isReplaying) this.meter!.passOver(chunk);
    else this.meter?.count(chunk, this.given);
    this.given += chunk.length;
    this.#hasEnded = chunk.length === 0;
    return chunk;
  };

  #skip(count: number, picks: Picks | undefined): Awaitable<number> {
    const start = this.given;
    return until(() => {
      const left = count - (this.given - start);
      if (left === 0 || this.#hasEnded) return this.given - start;
      if (this.isClosed) throw closed();
      const pause = this.run.slices.pause();
      if (pause !== undefined) return this.#after(pause, () => undefined);
      return whenReady(
        this.work(() => this.#skipSome(left, picks)),
        () => undefined,
      );
    });
  }

  #skipSome(count: number, picks: Picks | undefined): Awaitable<void> {
    return whenReady(this.pass(count, picks), (passed) => {
      this.given += passed;
      if (passed > 0) return undefined;
      return whenReady(this.#read(Math.min(count, CHUNK_LIMIT)), (packed) => {
        const chunk = expand(packed);
        const surprise = picks && chunk.find(isNewFailure);
        if (surprise) throw failedInReplay(surprise);
        discard(this.run, picks?.sift(chunk) ?? chunk);
      });
    });
  }

  #review(packed: Packed): Packed {
    this.isSound =
      !this.journal.inherited?.failed.size && (this.gaveSound() || !hasFailure(packed));
    const reviewed = this.isSound ? packed : this.#reviewFailures(expand(packed));
    if (this.isJournaled) this.journal.advanceTo(this.given);
    return reviewed;
  }

  #reviewFailures(chunk: Chunk): Chunk {
    const start = this.given - chunk.length;
    const known = this.journal.inherited?.failed;
    for (let i = 0; i < chunk.length; i++) {
      const element = chunk[i];
      if (known?.has(start + i)) chunk[i] = this.#recall(element, start + i);
      else if (this.isJournaled && isFailure(element)) this.#admit(element, start + i);
    }
    return chunk;
  }

  #admit(failure: Failure, position: number): void {
    if (!this.wasSound(position)) this.#record(failure, position);
    else if (!this.canLeaveGaps) throw failedInReplay(failure);
  }

  /** Makes an element a failure again if it was one before the checkpoint. */
  #recall(element: unknown, position: number): unknown {
    const wasDismissed = this.journal.inherited?.failed.get(position);
    // One that is still to be reported is tried again, up to the operator that it moved.
    if (wasDismissed === undefined || !(wasDismissed || this.isJournaled)) return element;
    const failure = isFailure(element) ? element : new Failure(failedBefore());
    if (wasDismissed) this.run.leases.release([element]);
    else if (failure !== element) failure.recovered = { element };
    failure.isDismissed ||= wasDismissed;
    failure.isPinned = true;
    this.#record(failure, position);
    return failure;
  }

  #record(failure: Failure, position: number): void {
    failure.isJournaled = true;
    this.journal.record(position, failure);
  }
}

/** Frees elements that nobody will receive. */
export function discard(run: Run, elements: Packed): void {
  if (!Array.isArray(elements)) return;
  for (const element of elements) {
    if (isFailure(element)) element.isDismissed = run.hasDiscardedFailure = true;
  }
  run.leases.release(elements);
}

function failedBefore(): MillraceError {
  return new MillraceError(
    'ERR_KERNEL',
    'This element failed before the checkpoint was saved, and later ones were placed without it. ' +
      'Add ignoreErrors() at the end of the pipeline to go on.',
  );
}

/** Unwinds work that was pending when its stream closed. It reaches no consumer. */
function closed(): Error {
  return new Error('The stream is closed.');
}
