import type { Packed } from '../graph/packed.ts';
import { returnSlab } from '../tensor/slabs.ts';
import type { Parcel } from './codec/parcel.ts';
import { unpackPacked } from './codec/unpack.ts';

interface Lease {
  readonly slabs: readonly SharedArrayBuffer[];
  holders: number;
}

/** Counts the elements that lie in each task's slabs, and returns the slabs after the last. */
export class Leases {
  readonly #byElement = new Map<unknown, Lease>();

  /** Unpacks a task's results, and takes over the slabs that it wrote. */
  admit(parcel: Parcel): Packed {
    const slabs = parcel.buffers.filter((buffer) => buffer instanceof SharedArrayBuffer);
    const lease = { slabs, holders: 0 };
    const onShared = (element: object): void => {
      lease.holders++;
      this.#byElement.set(element, lease);
    };
    const elements = unpackPacked(parcel, onShared);
    if (lease.holders === 0) slabs.forEach(returnSlab);
    return elements;
  }

  has(element: unknown): boolean {
    return this.#byElement.has(element);
  }

  /** Nothing will read these elements again. One may be the list of a batch's members. */
  release(elements: Packed): void {
    if (this.#byElement.size === 0 || !Array.isArray(elements)) return;
    for (const element of elements) {
      if (!this.#releaseOne(element) && Array.isArray(element)) {
        for (const member of element) this.#releaseOne(member);
      }
    }
  }

  #releaseOne(element: unknown): boolean {
    const lease = this.#byElement.get(element);
    if (lease === undefined) return false;
    this.#byElement.delete(element);
    if (--lease.holders === 0) lease.slabs.forEach(returnSlab);
    return true;
  }
}
