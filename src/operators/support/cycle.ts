import { allReady, until, whenReady, type Awaitable } from '../../awaitable.ts';
import { Backlog } from '../../graph/backlog.ts';
import { failedInReplay, isFailure, type Chunk } from '../../graph/chunk.ts';
import type { Mark } from '../../graph/mark.ts';
import type { Cursor, CursorContext, Input } from '../../graph/operator.ts';
import { Bundle, weave, type Packed } from '../../graph/packed.ts';

export interface Cycle {
  readonly cycleLength: number;
  readonly blockLength: number;
}

/** An open slot: its outer element's position, and how many of its elements have been given. */
type SlotState = readonly [outer: number, given: number];

export interface CycleState {
  /** 'spent' marks a slot that has no more to give, but has not been found empty yet. */
  readonly slots: readonly (SlotState | 'spent' | null)[];
  readonly turn: number;
  readonly inBlock: number;
  /** The position of the next outer element to open. */
  readonly next: number;
}

type Inner = Pick<Input, 'position' | 'pullPacked' | 'hasReady' | 'readyCount' | 'close'>;

interface Slot {
  readonly outer: number;
  readonly inner: Inner;
}

/** An array that the function returned. It needs no mark beyond its position. */
class Listed implements Inner {
  readonly #items: readonly unknown[];
  position: number;

  constructor(items: readonly unknown[], position = 0) {
    this.#items = items;
    this.position = position;
  }

  get isSpent(): boolean {
    return this.position >= this.#items.length;
  }

  pullPacked(limit: number): Chunk {
    const chunk = this.#items.slice(this.position, this.position + limit);
    this.position += chunk.length;
    return chunk;
  }

  hasReady(): boolean {
    return true;
  }

  readyCount(): number {
    return this.#items.length - this.position;
  }

  close(): void {}
}

const isSpent = ({ inner }: Slot): boolean => inner instanceof Listed && inner.isSpent;

/** Takes blocks of elements in turn from the datasets or arrays that its input gives. */
export class CycleCursor implements Cursor<CycleState> {
  readonly #context: CursorContext;
  readonly #cycle: Cycle;
  readonly #toInner: (result: unknown) => unknown;
  readonly #input: Input;
  readonly #backlog: Backlog;
  readonly #slots: (Slot | undefined)[];
  /** The state that the slots have still to be reopened from. */
  #restored: CycleState | undefined;
  #turn: number;
  #inBlock: number;
  /** Outer results that have been read and not yet opened, the next one last. */
  #waiting: Chunk = [];
  #hasEnded = false;
  #openCount = 0;

  /** `toInner` makes a dataset of each result, if the function's results are not that already. */
  constructor(
    context: CursorContext,
    cycle: Cycle,
    state: CycleState | undefined,
    toInner = (result: unknown): unknown => result,
  ) {
    this.#toInner = toInner;
    this.#context = context;
    this.#cycle = cycle;
    this.#input = context.openInput();
    this.#backlog = new Backlog(this.#input);
    this.#slots = [];
    this.#restored = state;
    this.#turn = state?.turn ?? 0;
    this.#inBlock = state?.inBlock ?? 0;
  }

  pull(limit: number): Awaitable<Packed> {
    if (this.#restored) return whenReady(this.#reopen(this.#restored), () => this.pull(limit));
    const out = new Bundle();
    return until(() => (out.length === limit ? out.take() : this.#step(out, limit)));
  }

  state(): CycleState {
    const stateOf = (slot: Slot | undefined): SlotState | 'spent' | null => {
      if (slot === undefined) return null;
      return isSpent(slot) ? 'spent' : [slot.outer, slot.inner.position];
    };
    return (
      this.#restored ?? {
        slots: Array.from(this.#slots, stateOf),
        turn: this.#turn,
        inBlock: this.#inBlock,
        next: this.#next,
      }
    );
  }

  inputMark(): Mark {
    return this.#backlog.markAt(this.#oldestNeeded());
  }

  get #next(): number {
    return this.#input.position - this.#waiting.length;
  }

  #oldestNeeded(): number {
    let oldest = this.#next;
    for (const slot of this.#slots)
      if (slot && !isSpent(slot)) oldest = Math.min(oldest, slot.outer);
    return oldest;
  }

  #step(out: Bundle, limit: number): Awaitable<Packed | undefined> {
    const rounds = this.#readyRounds(limit - out.length);
    if (rounds > 1) return this.#weave(rounds, out);
    const slot = this.#slots[this.#turn];
    if (slot === undefined) return this.#fillSlot(out, limit);
    if (out.length > 0 && !slot.inner.hasReady()) return out.take();
    const wanted = Math.min(limit - out.length, this.#cycle.blockLength - this.#inBlock);
    return whenReady(slot.inner.pullPacked(wanted), (chunk) => this.#accept(slot, chunk, out));
  }

  /** How many whole rounds can be taken from here with no slot to fill or to wait for. */
  #readyRounds(room: number): number {
    if (this.#turn > 0 || this.#inBlock > 0 || this.#openCount === 0) return 0;
    if (this.#openCount < this.#cycle.cycleLength && !this.#hasEnded) return 0;
    let ready = room / this.#openCount;
    for (const slot of this.#slots) if (slot) ready = Math.min(ready, slot.inner.readyCount());
    return Math.floor(ready / this.#cycle.blockLength);
  }

  /** Pulls once from each slot, and not once for each block. */
  #weave(rounds: number, out: Bundle): Awaitable<undefined> {
    const { blockLength } = this.#cycle;
    const count = rounds * blockLength;
    const pulled = this.#slots.flatMap((slot) => (slot ? [slot.inner.pullPacked(count)] : []));
    return whenReady(allReady(pulled), (chunks) => {
      out.add(weave(chunks, blockLength));
      return undefined;
    });
  }

  #accept(slot: Slot, chunk: Packed, out: Bundle): undefined {
    this.#inBlock += chunk.length;
    if (chunk.length === 0) {
      slot.inner.close();
      this.#slots[this.#turn] = undefined;
      this.#openCount--;
    }
    if (chunk.length === 0 || this.#inBlock === this.#cycle.blockLength) this.#moveOn();
    out.add(chunk);
    return undefined;
  }

  #fillSlot(out: Bundle, limit: number): Awaitable<Packed | undefined> {
    if (this.#waiting.length > 0) {
      const outer = this.#next;
      this.#open(this.#turn, outer, this.#waiting.pop(), 0);
      return undefined;
    }
    if (this.#hasEnded) {
      this.#moveOn();
      return this.#openCount === 0 ? out.take() : undefined;
    }
    if (out.length > 0 && !this.#input.hasReady()) return out.take();
    this.#backlog.forgetBefore(this.#oldestNeeded());
    // Asking in proportion to what was opened keeps a few large inner datasets from being made early.
    const wanted = Math.min(limit, Math.ceil((this.#next * limit) / (this.#context.position + 1)));
    return whenReady(this.#backlog.pull(Math.max(1, wanted)), (chunk) => {
      this.#waiting = chunk.toReversed();
      this.#hasEnded = chunk.length === 0;
      return undefined;
    });
  }

  #open(turn: number, outer: number, result: unknown, given: number): void {
    const items = isFailure(result) ? [result] : this.#toInner(result);
    const inner = Array.isArray(items)
      ? new Listed(items, given)
      : this.#context.openInner(items, outer);
    this.#slots[turn] = { outer, inner };
    this.#openCount++;
  }

  #moveOn(): void {
    // Slots that were never filled will not be after the input's end.
    const length = this.#hasEnded ? this.#slots.length : this.#cycle.cycleLength;
    this.#turn = this.#turn + 1 < length ? this.#turn + 1 : 0;
    this.#inBlock = 0;
  }

  #reopen({ slots, next }: CycleState): Awaitable<void> {
    const outers = slots.flatMap((slot) => (Array.isArray(slot) ? [slot[0] as number] : []));
    outers.sort((a, b) => a - b);
    return whenReady(this.#backlog.revisit(outers, next), (results) => {
      const failure = results.find(isFailure);
      if (failure !== undefined) throw failedInReplay(failure);
      const byOuter = new Map(outers.map((outer, i) => [outer, results[i]]));
      slots.forEach((slot, turn) => {
        if (slot === 'spent') this.#open(turn, next, [], 0);
        else if (slot) this.#open(turn, slot[0], byOuter.get(slot[0]), slot[1]);
      });
      this.#restored = undefined;
    });
  }
}
