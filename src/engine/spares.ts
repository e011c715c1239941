import { OWN_BUFFER_BYTES } from '../tensor/copy.ts';
import { allocateOwned, ARRAY_CLASSES, dtypeOfArray, type Allocator } from '../tensor/dtypes.ts';
import { isRecord } from '../tensor/structure.ts';
import { isTensor } from '../tensor/tensor.ts';

const MAX_SPARES = 32;

/** Buffers that the consumer has released. Filling one again saves faulting in fresh pages. */
export class Spares {
  readonly #buffers: ArrayBuffer[] = [];
  readonly #byteLimit: number;
  #bytes = 0;

  constructor(byteLimit: number) {
    this.#byteLimit = byteLimit;
  }

  /** Detaches the tensors that have a buffer to themselves, so that stale views of them are empty. */
  reclaim(value: unknown, seen = new Set<unknown>()): void {
    const view = isTensor(value) ? value.data : value;
    if (dtypeOfArray(view) !== undefined) this.#detach(view as ArrayBufferView);
    else if ((Array.isArray(value) || isRecord(value)) && !seen.has(value)) {
      seen.add(value);
      for (const part of Object.values(value)) this.reclaim(part, seen);
    }
  }

  take(byteLength: number): ArrayBuffer | undefined {
    const index = this.#buffers.findLastIndex((buffer) => buffer.byteLength === byteLength);
    if (index === -1) return undefined;
    this.#bytes -= byteLength;
    return this.#buffers.splice(index, 1)[0];
  }

  readonly allocate: Allocator = (dtype, length) => {
    const ArrayClass = ARRAY_CLASSES[dtype];
    const spare = this.take(length * ArrayClass.BYTES_PER_ELEMENT);
    return spare === undefined ? allocateOwned(dtype, length) : new ArrayClass(spare);
  };

  clear(): void {
    this.#buffers.length = this.#bytes = 0;
  }

  #detach({ buffer, byteLength }: ArrayBufferView): void {
    if (!(buffer instanceof ArrayBuffer) || byteLength === 0 || byteLength < buffer.byteLength)
      return;
    // Node 20 has no ArrayBuffer.prototype.transfer.
    const moved = structuredClone(buffer, { transfer: [buffer] });
    if (byteLength < OWN_BUFFER_BYTES) return;
    this.#buffers.push(moved);
    this.#bytes += byteLength;
    while (this.#buffers.length > MAX_SPARES || this.#bytes - byteLength > this.#byteLimit) {
      this.#bytes -= this.#buffers.shift()!.byteLength;
    }
  }
}
