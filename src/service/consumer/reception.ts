import { MillraceError } from '../../errors.ts';
import { END, Failure, type Chunk } from '../../graph/chunk.ts';
import type { CursorContext } from '../../graph/operator.ts';
import type { Picks } from '../../graph/picks.ts';
import { HEADER_BYTES } from '../../io/msgpack/block.ts';
import { unpackColumn } from '../../io/msgpack/payload.ts';
import type { Increment } from '../../stats/tally.ts';
import { valueAt } from '../../tensor/table/column.ts';
import { Row, type Table } from '../../tensor/table/row.ts';
import { tableOf } from '../../tensor/table/table.ts';
import { weigh } from '../../tensor/weigh.ts';
import { consumerTerms, type Distribution } from '../options.ts';
import type { PackedPlan } from '../plan.ts';
import { unpackError, type Batch, type Failed, type Tallies } from '../wire.ts';
import { Claims } from './claims.ts';
import type { Arrival, Inbox } from './inbox.ts';
import { laneCount, lingerFor, windowFor } from './lane-count.ts';
import { Link } from './link.ts';
import type { Progress } from './progress.ts';
import { Turns, type Claimed, type Supply, type Taken } from './supply.ts';

/** In a fixed order, a split gives about this much in its turn. Checkpoints depend on both. */
const TURN_BYTES = 64 * 1024;
const LONGEST_TURN = 1024;

export interface ReceptionParts {
  readonly context: CursorContext;
  readonly distribution: Distribution;
  readonly plan: PackedPlan;
  readonly progress: Progress;
  /** From the restored checkpoint. */
  readonly taken: Taken | undefined;
}

/** Keeps lanes open for a consumer's splits, and chooses which of them gives the next elements. */
export class Reception {
  readonly supply: Supply;
  readonly #context: CursorContext;
  readonly #distribution: Distribution;
  readonly #progress: Progress;
  readonly #link: Link;
  /** How many more splits may be empty before it is certain that an endless repeat has ended. */
  #emptyAllowance: number;
  /** The batches that are being handed on. */
  readonly #opened = new WeakMap<Arrival, { readonly table: Table; handed: number }>();
  /** Lanes open only once an element is needed, so that a restore can skip first. */
  #isReading = false;

  constructor({ context, distribution, plan, progress, taken }: ReceptionParts) {
    const { sharding, consumer, isDivided, history, timeoutMs } = distribution;
    const { count: splits, period = Infinity } = plan.splits;
    const terms = consumerTerms(distribution, plan, context.epoch);
    const ledger = { ...terms, ...consumer, splits };
    const claims =
      isDivided && sharding === 'dynamic'
        ? new Claims(ledger, timeoutMs, () => this.#link.notify(), taken as Claimed | undefined)
        : undefined;
    const share = isDivided ? consumer : { count: 1, index: 0 };
    this.supply = claims ?? new Turns(share, splits, taken as number | undefined);
    this.#context = context;
    this.#distribution = distribution;
    this.#progress = progress;
    this.#emptyAllowance = period;
    this.#link = new Link({
      terms,
      history,
      evicts: taken !== undefined || !history.hasJoined,
      companion: claims,
      onChange: () => this.#openLanes(),
    });
  }

  /** Undefined if there is nothing yet. */
  take(limit: number): Chunk | undefined {
    if (!this.#isReading) {
      this.#isReading = true;
      this.#openLanes();
    }
    for (;;) {
      const { cue, places } = this.#progress;
      if (cue?.[1] === 0) {
        this.#finish(cue[0]);
        continue;
      }
      if (places.size === 0 && this.#hasNoMore()) return END;
      const inbox = this.#choose();
      const message = inbox?.messages[0];
      if (inbox === undefined || message === undefined) return undefined;
      const { head } = message;
      if (head.kind === 'fault') throw unpackError(head.error);
      if (!this.#opened.has(message)) this.#absorb(head.tallies);
      if (head.kind === 'failure') return [this.#failure(inbox, head)];
      if (head.kind === 'batch')
        return this.#elements(inbox, head, Math.min(limit, cue?.[1] ?? limit));
      if (cue !== undefined) throw this.#context.fail(endedEarly(inbox.split)).error;
      this.#finish(inbox.split);
    }
  }

  /** Passes over what the script names, up to the first element that is wanted again. */
  pass(count: number, picks: Picks | undefined): number {
    const progress = this.#progress;
    if (this.#isReading) return 0;
    while (progress.cue?.[1] === 0) this.#finish(progress.cue[0]);
    if (progress.cue === undefined) return 0;
    const [split, scripted] = progress.cue;
    const most = Math.min(count, scripted);
    const passed = picks?.within(most)[0] ?? most;
    if (passed > 0) progress.record({ split, count: passed });
    return picks?.pass(passed, []) ?? passed;
  }

  wait(): Promise<void> {
    return this.#link.wait();
  }

  close(hasFinished: boolean): Promise<void> {
    return this.#link.close(hasFinished);
  }

  #absorb(tallies: Tallies = []): void {
    if (tallies.length === 0) return;
    const increments: Increment[] = [];
    for (const [place, increment] of tallies) increments[place] = increment;
    this.#context.absorbTallies(this.#distribution.root, increments);
  }

  #hasNoMore(): boolean {
    return this.supply.isExhausted || this.#allowance === 0;
  }

  get #allowance(): number {
    return this.#context.position > 0 ? Infinity : this.#emptyAllowance;
  }

  #choose(): Inbox | undefined {
    const { inboxes, ready } = this.#link;
    const { cue } = this.#progress;
    if (cue === undefined && !this.#distribution.ordered) return ready.values().next().value;
    const split = cue?.[0] ?? this.#inTurn();
    if (split !== undefined && !inboxes.has(split)) this.#openLanes();
    return split === undefined ? undefined : inboxes.get(split);
  }

  /** The oldest splits take turns, as the inner datasets of an `interleave` do. */
  #inTurn(): number | undefined {
    const { turn } = this.#progress;
    if (turn !== undefined && turn.left > 0) return turn.split;
    const cycle = this.#currentSplits();
    return cycle.find((split) => split > (turn?.split ?? -1)) ?? cycle[0];
  }

  #elements(inbox: Inbox, { state, notes }: Batch, limit: number): Chunk {
    const { split, messages } = inbox;
    const [message] = messages;
    const batch = this.#opened.get(message) ?? {
      table: tableOf(unpackColumn(message.body.subarray(HEADER_BYTES))),
      handed: 0,
    };
    this.#opened.set(message, batch);
    const { table, handed } = batch;
    const allowed = this.#turnLength(split, () => weigh(valueAt(table.column, handed)));
    const count = Math.min(limit, allowed, table.column.length - handed);
    const chunk = new Array<unknown>(count);
    if (this.#context.mayGiveRows)
      for (let i = 0; i < count; i++) chunk[i] = new Row(table, handed + i);
    else for (let i = 0; i < count; i++) chunk[i] = valueAt(table.column, handed + i);
    const isUsedUp = (batch.handed += count) === table.column.length;
    const turn = { split, left: allowed - count };
    this.#progress.record({ split, count, state: isUsedUp ? state : undefined, notes, turn });
    if (isUsedUp) this.#link.shift(inbox);
    return chunk;
  }

  #failure(inbox: Inbox, { error, isDismissed, isGap, state, notes }: Failed): Failure {
    const { split } = inbox;
    const failure = Object.assign(new Failure(unpackError(error) as MillraceError), {
      isDismissed,
      isGap,
      isCounted: true,
    });
    const turn = { split, left: this.#turnLength(split, () => TURN_BYTES) - 1 };
    this.#progress.record({ split, count: 1, state, notes, failure, turn });
    this.#link.shift(inbox);
    return failure;
  }

  /** It goes by the first element of the turn alone, and so not by how the messages were cut. */
  #turnLength(split: number, weighFirst: () => number): number {
    const { turn, cue } = this.#progress;
    if (cue !== undefined || !this.#distribution.ordered) return Infinity;
    if (turn?.split === split && turn.left > 0) return turn.left;
    return Math.min(LONGEST_TURN, Math.ceil(TURN_BYTES / weighFirst()));
  }

  #finish(split: number): void {
    this.#progress.record({ split, count: 0, turn: { split, left: 0 } });
    this.#link.forget(split);
    this.#openLanes();
  }

  get #laneCount(): number {
    const { lanes, consumer } = this.#distribution;
    return lanes ?? laneCount(this.#link, consumer.count, this.#context.budget);
  }

  /** The oldest unfinished splits, after taking more if there is room. */
  #currentSplits(): number[] {
    const { places } = this.#progress;
    const count = this.#laneCount;
    const wanted = Math.max(0, Math.min(count - places.size, this.#allowance));
    for (const split of this.supply.take(wanted)) {
      this.#progress.begin(split);
      this.#emptyAllowance--;
    }
    const splits: number[] = [];
    for (const split of places.keys()) if (splits.push(split) === count) break;
    return splits;
  }

  #openLanes(): void {
    const [link, progress, context] = [this.#link, this.#progress, this.#context];
    if (!this.#isReading || !link.isLive) return;
    const window = windowFor(this.#laneCount, context.budget);
    const { cue } = progress;
    const round = { round: context.callContext(0).epoch, epoch: context.epoch };
    for (const split of [...(cue === undefined ? [] : [cue[0]]), ...this.#currentSplits()]) {
      if (link.inboxes.has(split)) continue;
      const from = progress.places.get(split)!;
      link.open(
        {
          kind: 'stream',
          split,
          round,
          from,
          replayUntil: progress.replayEndOf(split),
          lingerMs: lingerFor(link),
        },
        window,
      );
    }
  }
}

function endedEarly(split: number): MillraceError {
  return new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `Split ${split} had more elements when the checkpoint was saved. Its data or a function has changed.`,
  );
}
