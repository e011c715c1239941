import { isFailure, REJECTED, type Failure } from '../../graph/chunk.ts';
import { expand, type Packed } from '../../graph/packed.ts';
import { OWN_BUFFER_BYTES } from '../../tensor/copy.ts';
import { returnSlab, takeSlab } from '../../tensor/slabs.ts';
import { failCall, type Culprit } from '../blame.ts';
import { Arena, type Room } from '../codec/arena.ts';
import { Packer } from '../codec/packer.ts';
import type { Parcel } from '../codec/parcel.ts';
import { fromWire } from '../codec/wire-error.ts';
import type { Account } from '../measuring/account.ts';
import type { Run } from '../run.ts';
import type { Seat } from './seat.ts';
import { sharedClock, type Answer, type Reply, type Task } from './tasks.ts';
import { Recalled, type Dispatch } from './thread.ts';

export interface Shipment extends Pick<Dispatch, 'kernels' | 'timeoutMs'> {
  readonly elements: Packed;
  readonly indices: readonly number[];
  /** Is blamed for an element that cannot be sent. */
  readonly culprit: Culprit;
  /** Any thread will do, so it is taken back if it waits while another is idle. */
  readonly isMovable?: boolean;
  /** The thread keeps the elements past the task, so none of their memory may lie in a slab. */
  readonly isKept?: boolean;
  readonly toTask: (input: Parcel, room: Room) => Task;
}

export interface Delivery extends Pick<Answer, 'time' | 'usage'> {
  readonly results: Packed;
  /** How long they waited for this thread. */
  readonly waitedMs: number;
}

/** How quickly the memory of an unusually large result fades. */
const FORGETTING = 0.9;

/**
 * Takes one stream's elements to a thread and brings the results back, with the memory for both.
 * The inputs' slabs are used again as soon as the task ends, so no view of them may outlive it.
 * The results' slabs pass to `Leases`.
 */
export class Shipping {
  readonly #run: Run;
  readonly #account: Account;
  readonly #isShared: boolean;
  /** The memory that the latest results took, from which the next task's is guessed. */
  #slabBytesEach = 0;
  #largeSizes: readonly number[] = [];

  /** `isShared` leaves the results' tensors in slabs. */
  constructor(run: Run, account: Account, isShared: boolean) {
    this.#account = account;
    this.#run = run;
    this.#isShared = isShared;
  }

  async send(
    seat: Seat,
    { elements, indices, culprit, toTask, isMovable, isKept, ...rest }: Shipment,
  ): Promise<Delivery> {
    const arena = new Arena({ isShared: !isKept }, takeSlab);
    const packer = new Packer(arena, { mayBorrow: !isKept });
    const failures = packElements(packer, elements, indices, culprit);
    const input = packer.finish();
    const room = this.#roomFor(elements.length);
    const own = [...arena.own.keys()];
    const transfer = [
      ...own.filter((buffer) => buffer instanceof ArrayBuffer),
      ...(room.spares ?? []),
    ];
    const slabs = own.filter((buffer) => buffer instanceof SharedArrayBuffer);
    let unusedSlab = room.slab;
    try {
      const dispatch = { task: toTask(input, room), transfer, ...rest };
      const reply = await (isMovable ? this.#runMovable(seat, dispatch) : seat.run(dispatch));
      if ('fault' in reply) throw fromWire(reply.fault);
      unusedSlab = undefined;
      const { output, time, usage, finishedAt } = reply;
      // Piscina holds on to each reply until a full collection.
      Object.assign(reply, { output: undefined });
      const results = withFailures(this.#admit(output), failures);
      // Buffers that the consumer releases go round, and leave no garbage.
      if (room.spares?.length === 0) this.#run.ballast.offset(output.buffers);
      const waitedMs = sharedClock() - finishedAt;
      this.#account.enterTask(seat.thread?.id ?? 0, time, waitedMs, usage?.stackingMs);
      return { results, time, usage, waitedMs };
    } finally {
      slabs.forEach(returnSlab);
      if (unusedSlab !== undefined) returnSlab(unusedSlab);
    }
  }

  #runMovable(seat: Seat, dispatch: Dispatch): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const recall = {
        isWanted: () =>
          !this.#run.signal.aborted && this.#run.scheduler.seats().some(({ load }) => load === 0),
        onRecalled: () => reject(new Recalled()),
      };
      seat.run({ ...dispatch, recall }).then(resolve, reject);
    });
  }

  #roomFor(count: number): Room {
    if (!this.#isShared) {
      const spares = this.#largeSizes.flatMap((size) => this.#run.spares.take(size) ?? []);
      return { isShared: false, spares };
    }
    const bytes = this.#slabBytesEach * count;
    return { isShared: true, slab: bytes > 0 ? takeSlab(bytes) : undefined };
  }

  #admit(output: Parcel): Packed {
    const { leases } = this.#run;
    const { buffers, tensorBytes, count } = output;
    this.#slabBytesEach = Math.max(
      tensorBytes / Math.max(1, count),
      this.#slabBytesEach * FORGETTING,
    );
    this.#largeSizes = buffers
      .map(({ byteLength }) => byteLength)
      .filter((size) => size >= OWN_BUFFER_BYTES);
    const results = leases.admit(output);
    if (!output.hasOverflowed) return results;
    // Only this thread makes slabs, or idle ones would pile up here while others were being made.
    const packer = new Packer(new Arena({ isShared: true, slab: takeSlab(tensorBytes) }, takeSlab));
    for (const result of expand(results)) packer.add(result, 'the result');
    leases.release(results);
    return leases.admit(packer.finish());
  }
}

/** Failures stay on this thread, by their offset, and a placeholder goes instead. */
function packElements(
  packer: Packer,
  elements: Packed,
  indices: readonly number[],
  culprit: Culprit,
): Map<number, Failure> {
  const failures = new Map<number, Failure>();
  if (!Array.isArray(elements)) {
    packer.addRows(elements);
    return failures;
  }
  for (let i = 0; i < elements.length; i++) {
    const element = elements[i];
    try {
      if (isFailure(element)) failures.set(i, element);
      else packer.add(element, 'the element');
    } catch (error) {
      failures.set(i, failCall(error, culprit, indices[i], undefined));
    }
    if (packer.count === i) packer.add(REJECTED, 'the placeholder');
  }
  return failures;
}

function withFailures(results: Packed, failures: ReadonlyMap<number, Failure>): Packed {
  if (failures.size === 0) return results;
  const chunk = expand(results);
  for (const [i, failure] of failures) if (i < chunk.length) chunk[i] = failure;
  return chunk;
}
