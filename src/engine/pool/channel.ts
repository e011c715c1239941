import type { Context } from '../../graph/context.ts';
import { callOf } from '../../graph/node.ts';
import type { Channel } from '../../graph/operator.ts';
import { expand } from '../../graph/packed.ts';
import { failCall } from '../blame.ts';
import { Account } from '../measuring/account.ts';
import type { CallsPlan } from '../planner.ts';
import { createController } from '../run.ts';
import { Holding, type Reader } from '../scheduler.ts';
import type { Scope } from '../scope.ts';
import { lossError, programOf, type Program } from './program.ts';
import type { Seat } from './seat.ts';
import { withSpareThread } from './shared-pool.ts';
import { Shipping } from './shipping.ts';
import { newOwner } from './tasks.ts';
import { Recalled, ThreadLost } from './thread.ts';

export function openChannel(plan: CallsPlan, scope: Scope): Channel {
  return scope.run.scheduler.threads > 0 ? new PoolChannel(plan, scope) : localChannel(plan, scope);
}

function localChannel({ node }: CallsPlan, { run }: Scope): Channel {
  const controller = createController();
  const holding = new Holding(run.scheduler);
  const context = { signal: controller.signal } as Context;
  return {
    threads: 0,
    get budget() {
      return run.scheduler.share;
    },
    hold: (bytes) => holding.change(bytes),
    async call(argument) {
      controller.signal.throwIfAborted();
      return callOf(node)!.fn(argument, context);
    },
    close() {
      holding.close();
      controller.abort();
    },
  };
}

/** Each call is a task of its own. */
class PoolChannel implements Channel, Reader {
  readonly threads: number;
  readonly depth: number;
  readonly #plan: CallsPlan;
  readonly #scope: Scope;
  readonly #shipping: Shipping;
  readonly #holding: Holding;
  readonly #owner = newOwner();
  readonly #usedSeats = new Set<Seat>();
  readonly #lanes = new WeakMap<object, Seat>();
  #program: Promise<Program> | undefined;
  #isClosed = false;

  constructor(plan: CallsPlan, scope: Scope) {
    this.threads = scope.run.scheduler.threads;
    this.depth = plan.node.depth;
    // The maps that are fused before the node are for its input, and not for these calls.
    this.#plan = { ...plan, nodes: [plan.node] };
    this.#scope = scope;
    this.#shipping = new Shipping(scope.run, new Account([plan.node], scope), false);
    this.#holding = new Holding(scope.run.scheduler);
    scope.run.scheduler.enrol(this);
  }

  get budget(): number {
    return this.#scope.run.scheduler.share;
  }

  hold(bytes: number): void {
    this.#holding.change(bytes);
  }

  /** It is enrolled only for its share of the budget. */
  wake(): void {}

  async call(argument: unknown, lane?: object): Promise<unknown> {
    const program = await (this.#program ??= programOf(this.#plan, this.#scope));
    try {
      return await this.#send(() => this.#seatFor(lane), program, argument, lane === undefined);
    } catch (error) {
      if (!(error instanceof ThreadLost)) throw error;
      return withSpareThread((seat) => this.#isolate(seat, program, argument));
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#holding.close();
    this.#scope.run.scheduler.withdraw(this);
    await Promise.all([...this.#usedSeats].map((seat) => seat.cancel(this.#owner)));
  }

  #seatFor(lane: object | undefined): Seat {
    const { scheduler } = this.#scope.run;
    const known = lane && this.#lanes.get(lane);
    const seat = known && scheduler.seats().includes(known) ? known : scheduler.anySeat();
    if (lane) this.#lanes.set(lane, seat);
    return seat;
  }

  /** Any task on a thread may have ended it. Alone, only this one can. */
  async #isolate(seat: Seat, program: Program, argument: unknown): Promise<unknown> {
    try {
      return await this.#send(() => seat, program, argument, false);
    } catch (error) {
      if (!(error instanceof ThreadLost)) throw error;
      const [step] = program.steps;
      return failCall(lossError(step, error), step.culprit, 0, undefined);
    } finally {
      this.#usedSeats.delete(seat);
    }
  }

  async #send(
    chooseSeat: () => Seat,
    { steps, kernels }: Program,
    argument: unknown,
    isMovable: boolean,
  ): Promise<unknown> {
    const work = {
      kind: 'call' as const,
      owner: this.#owner,
      steps,
      indices: 0,
      byteLimit: Infinity,
      tabulates: false,
      firstPortion: 0,
      failuresAreDropped: false,
      notes: undefined,
    };
    while (!this.#isClosed) {
      const seat = chooseSeat();
      this.#usedSeats.add(seat);
      try {
        const { results } = await this.#shipping.send(seat, {
          elements: [argument],
          indices: [0],
          culprit: steps[0].culprit,
          kernels,
          timeoutMs: undefined,
          isMovable,
          isKept: true,
          toTask: (input, room) => ({ ...work, input, room: { ...room, takesLoose: true } }),
        });
        return expand(results)[0];
      } catch (error) {
        if (!(error instanceof Recalled)) throw error;
      }
    }
    throw new Recalled();
  }
}
