import { createController } from '../run.ts';
import type { LiveInner } from './live-inner.ts';

/** What this thread holds for one stream of the calling thread. */
export class Owner {
  /** The inner datasets that are open, by outer position. */
  readonly inners = new Map<number, LiveInner>();
  /** When a task last gave far more bytes than it was expected to, on the shared clock. */
  surprisedAt = -Infinity;
  readonly #controller = createController();

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Waits for work, but no longer than the owner wants it: a call may never settle. */
  unlessClosed<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(this.signal.reason);
      this.signal.addEventListener('abort', giveUp);
      void work.then(resolve, reject).then(() => this.signal.removeEventListener('abort', giveUp));
    });
  }

  closeInner(index: number): void {
    void this.inners.get(index)?.close();
    this.inners.delete(index);
  }

  async close(): Promise<void> {
    this.#controller.abort();
    await Promise.all([...this.inners.values()].map((inner) => inner.close()));
  }
}

const owners = new Map<number, Owner>();

export function ownerOf(id: number): Owner {
  const owner = owners.get(id) ?? new Owner();
  owners.set(id, owner);
  return owner;
}

export function closeOwner(id: number): Promise<void> | undefined {
  const owner = owners.get(id);
  owners.delete(id);
  return owner?.close();
}
