import { allReady, whenReady, type Awaitable } from '../../awaitable.ts';
import { advance, type Mark } from '../../graph/mark.ts';
import type { Cursor, Order, Selection } from '../../graph/operator.ts';
import type { Packed } from '../../graph/packed.ts';
import { passThrough } from '../../graph/pass-through.ts';
import type { Picks } from '../../graph/picks.ts';
import { meterFor } from '../measuring/meter.ts';
import type { CursorPlan } from '../planner.ts';
import { Inputs } from './inputs.ts';
import { checkMark, type Opener, type Opening } from './opening.ts';
import { Stream } from './stream.ts';
import { Surroundings } from './surroundings.ts';

/** Runs an operator's cursor, and opens, marks and closes its inputs for it. */
export class CursorStream extends Stream {
  readonly #plan: CursorPlan;
  readonly #inputs: Inputs;
  readonly #cursor: Cursor;
  /** The latest place where the cursor's state said all. */
  #settled: Mark | undefined;

  constructor(plan: CursorPlan, opening: Opening, opener: Opener) {
    const { scope, journal, mark } = opening;
    const meter = meterFor(plan, scope);
    super({ run: scope.run, journal, position: mark?.position ?? 0, skip: mark?.skip, meter });
    const { operator, params, op } = plan.node;
    checkMark(mark, op);
    this.#plan = plan;
    this.#inputs = new Inputs(journal, mark, meter);
    const context = new Surroundings(plan, scope, this.#inputs, opener, () => this.given);
    const selection = scope.order && operator.selection?.(params);
    this.#cursor = selection
      ? passThrough(context, selected(scope.order, selection))
      : operator.open!(context, params, mark?.state);
  }

  mark(): Mark {
    const cursor = this.#cursor;
    if (this.#settled === undefined || (cursor.isSettled?.() ?? true)) {
      const mark = {
        op: this.#plan.node.op,
        position: this.given,
        skip: 0,
        state: cursor.state?.(),
        inputs: this.#inputs.marks(cursor.inputMark?.()),
        bookmark: this.journal.bookmark(),
      };
      if (cursor.isSettled === undefined) return advance(mark, this.owed);
      this.#settled = mark;
    }
    return advance(this.#settled, this.position - this.#settled.position);
  }

  override length(): Awaitable<number> {
    const { operator, params, cardinality } = this.#plan.node;
    if (cardinality !== 'unknown') return cardinality;
    if (this.#cursor.length) return this.#cursor.length();
    const lengths = allReady(this.#inputs.streams.map((input) => input.length()));
    return whenReady(lengths, (all) => operator.cardinality!(params, ...all) as number);
  }

  override readyCount(): number {
    return this.owed > 0 ? 0 : (this.#cursor.readyCount?.() ?? 0);
  }

  protected override gaveSound(): boolean {
    return this.#cursor.gaveSound?.() ?? false;
  }

  protected read(limit: number): Awaitable<Packed> {
    this.#noteIfSettled();
    return this.#cursor.pull(limit);
  }

  protected pass(count: number, picks: Picks | undefined): Awaitable<number> {
    this.#noteIfSettled();
    return this.#cursor.skip?.(count, picks) ?? 0;
  }

  protected canReadNow(): boolean {
    return this.#cursor.hasReady?.() ?? false;
  }

  protected dispose(): void {
    const closing = this.#cursor.close?.();
    if (closing instanceof Promise) this.run.awaitAtClose(closing);
    this.#inputs.close();
  }

  #noteIfSettled(): void {
    if (this.#settled?.position !== this.given && this.#cursor.isSettled?.()) this.mark();
  }
}

/** The order in which a selection's input gives just what the selection would, in `order`. */
function selected(order: Order, { first, step }: Selection): Order {
  return {
    get length() {
      return order.length;
    },
    at: (position) => first + order.at(position) * step,
  };
}
