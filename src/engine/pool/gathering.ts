import type { Awaitable } from '../../awaitable.ts';
import { CHUNK_LIMIT, type Chunk } from '../../graph/chunk.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { weigh } from '../../tensor/weigh.ts';
import { culpritOf, type Culprit } from '../blame.ts';
import type { Transform } from '../chain.ts';
import { toIndices } from '../codec/parcel.ts';
import { Account } from '../measuring/account.ts';
import type { CollatePlan } from '../planner.ts';
import type { Run } from '../run.ts';
import type { Scope } from '../scope.ts';
import type { Processor } from '../streams/processor.ts';
import type { Seat } from './seat.ts';
import { Shipping } from './shipping.ts';
import { newOwner } from './tasks.ts';
import { Recalled, ThreadLost } from './thread.ts';

/** Copying a smaller element costs this thread less than telling another thread where it lies. */
const WORTH_SENDING_BYTES = 8 * 1024;

/** Stacks batches whose members lie in slabs. A pool thread does the copying if there is much of it. */
export class Gathering implements Processor {
  readonly jobSize = CHUNK_LIMIT;
  readonly maxJobs: number;
  readonly maxElements = Infinity;
  readonly maxStretch = 1;
  readonly #plan: CollatePlan;
  readonly #run: Run;
  readonly #collateHere: Transform;
  readonly #shipping: Shipping;
  readonly #owner = newOwner();
  #running = 0;
  #culprit: Culprit | undefined;

  constructor(plan: CollatePlan, scope: Scope, collateHere: Transform) {
    const { run } = scope;
    this.maxJobs = run.scheduler.threads + 1;
    this.#plan = plan;
    this.#run = run;
    this.#collateHere = collateHere;
    this.#shipping = new Shipping(run, new Account([plan.node], scope), plan.yieldsShared);
  }

  /** It is nearest the consumer and frees slabs, so it never waits for a place. */
  canStart(): boolean {
    return true;
  }

  process(packed: Packed, indices: readonly number[]): Awaitable<Packed> {
    const lists = expand(packed);
    const member: unknown = lists.find(Array.isArray)?.[0];
    const isLarge = this.#plan.yieldsShared || weigh(member) >= WORTH_SENDING_BYTES;
    return isLarge && this.#run.leases.has(member)
      ? this.#gatherInPool(lists, indices)
      : this.#gatherHere(lists, indices);
  }

  close(): void {}

  #gatherHere(lists: Chunk, indices: readonly number[]): Chunk {
    const batches = lists.map((list, i) => this.#collateHere(list, indices[i]));
    this.#run.leases.release(lists);
    return batches;
  }

  async #gatherInPool(lists: Chunk, indices: readonly number[]): Promise<Packed> {
    const culprit = (this.#culprit ??= { ...culpritOf(this.#plan.node) });
    const work = {
      kind: 'gather' as const,
      owner: this.#owner,
      collation: this.#plan.collation,
      culprit,
      indices: toIndices(indices),
    };
    const seat = this.#chooseSeat();
    this.#running++;
    try {
      const { results } = await this.#shipping.send(seat, {
        elements: lists,
        indices,
        culprit,
        isMovable: true,
        toTask: (input, room) => ({ ...work, input, room }),
      });
      this.#run.leases.release(lists);
      return results;
    } catch (error) {
      if (error instanceof Recalled || error instanceof ThreadLost)
        return this.#gatherHere(lists, indices);
      throw error;
    } finally {
      this.#running--;
    }
  }

  /** A thread's allocator keeps what is freed for that thread, so batches are made on few of them. */
  #chooseSeat(): Seat {
    const { scheduler } = this.#run;
    const [first] = scheduler.seats();
    const isAvailable = this.#running === 0 && !first.isStalled;
    return isAvailable ? first : scheduler.anySeat();
  }
}
