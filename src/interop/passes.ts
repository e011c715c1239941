import type { KeepingOptions } from '../consumable.ts';
import type { DatasetIterator } from '../engine/iterator.ts';
import type { Tf } from './packages.ts';
import { toTfjsBatch } from './tfjs-batch.ts';

type Open = (options: KeepingOptions) => DatasetIterator<unknown>;
type Step = IteratorResult<Tf.TensorContainer, null>;

const abandoned = new FinalizationRegistry((drop: () => void) => drop());

/**
 * The passes that tfjs makes over one dataset. It never says when it is done with one, so each new
 * pass suspends those before it. One that is read again after all goes on from its checkpoint.
 */
export class Passes {
  /** The iterator that was read last. At first, the one that will be. */
  current: DatasetIterator<unknown>;
  readonly #open: Open;
  readonly #begun = new Set<Pass>();
  /** Counted here, since a resumed pass sets the dataset's own count back. */
  #nextEpoch: number | undefined;

  constructor(open: Open, { restore, epoch, ...options }: KeepingOptions) {
    this.#open = (start) => open({ ...options, ...start });
    this.current = this.#open({ restore, epoch });
  }

  /** Its pass begins with the first `next()`: `fitDataset` also asks for one that it never reads. */
  iterator(): { next(): Promise<Step> } {
    let beginning: Promise<Pass> | undefined;
    const handle = {
      next: async (): Promise<Step> => {
        const pass = await (beginning ??= this.#begin(handle));
        this.current = pass.resume();
        return pass.next();
      },
    };
    return handle;
  }

  async close(): Promise<void> {
    const passes = [...this.#begun];
    this.#begun.clear();
    await Promise.all(passes.map((pass) => pass.close()));
  }

  async #begin(handle: object): Promise<Pass> {
    const epoch = this.#nextEpoch;
    const iterator = epoch === undefined ? this.current : this.#open({ epoch });
    this.#nextEpoch = iterator.epoch + 1;
    const suspending = [...this.#begun].map((earlier) => earlier.suspend());
    const pass = new Pass(iterator, this.#open);
    this.#begun.add(pass);
    abandoned.register(handle, () => {
      if (!pass.holdsTensors) this.#begun.delete(pass);
      void pass.suspend();
    });
    await Promise.all(suspending);
    return pass;
  }
}

class Pass {
  readonly #open: Open;
  #iterator: DatasetIterator<unknown>;
  #state: 'open' | 'suspended' | 'ended' = 'open';
  #waitingCalls = 0;
  /** The tensors of the last batch, which tfjs does not dispose if its step fails. */
  #inHand: Tf.Tensor[] = [];

  constructor(iterator: DatasetIterator<unknown>, open: Open) {
    this.#iterator = iterator;
    this.#open = open;
  }

  get holdsTensors(): boolean {
    return this.#inHand.some((tensor) => !tensor.isDisposed);
  }

  async next(): Promise<Step> {
    this.#inHand = [];
    this.#waitingCalls++;
    try {
      const { done, value } = await this.#iterator.next();
      if (!done) return { done: false, value: toTfjsBatch(value, this.#inHand) };
      this.#state = 'ended';
      return { done: true, value: null };
    } catch (error) {
      await this.#end();
      throw error;
    } finally {
      this.#waitingCalls--;
    }
  }

  /** Frees its files and read-ahead, unless someone is waiting for a batch. */
  async suspend(): Promise<void> {
    if (this.#state !== 'open' || this.#waitingCalls > 0) return;
    this.#state = 'suspended';
    await this.#iterator.return();
  }

  resume(): DatasetIterator<unknown> {
    if (this.#state === 'suspended') {
      this.#iterator = this.#open({ restore: this.#iterator.save() });
      this.#state = 'open';
    }
    return this.#iterator;
  }

  async close(): Promise<void> {
    for (const tensor of this.#inHand) tensor.dispose();
    await this.#end();
  }

  async #end(): Promise<void> {
    this.#state = 'ended';
    await this.#iterator.return();
  }
}
