import { OWN_BUFFER_BYTES } from '../../tensor/copy.ts';
import { isLoose } from '../../tensor/loose.ts';

/** Where the tensors of a parcel are put. */
export interface Room {
  /** In shared slabs, and not in buffers that the receiver will own. */
  readonly isShared: boolean;
  /** The first slab to fill. */
  readonly slab?: SharedArrayBuffer | undefined;
  /** Buffers that the consumer released, to use where their size fits exactly. */
  readonly spares?: ArrayBuffer[] | undefined;
  /** Buffers that are marked as loose go along as they are. */
  readonly takesLoose?: boolean | undefined;
}

const LARGEST_BLOCK_BYTES = 32 * 1024;
/** Copies into shared memory are several times slower when they are not aligned. */
const ALIGNMENT = 8;

interface Block {
  readonly buffer: ArrayBufferLike;
  readonly index: number;
  used: number;
}

/** Hands out the memory of one parcel. After each call, `index` and `offset` say where. */
export class Arena {
  readonly buffers: ArrayBufferLike[] = [];
  /** The buffers that were made or given for this parcel, as opposed to borrowed. */
  readonly own = new Map<ArrayBufferLike, number>();
  bytes = 0;
  tensorBytes = 0;
  /** Tensors that were meant for a slab did not fit, and lie in ordinary buffers. */
  hasOverflowed = false;
  index = 0;
  offset = 0;
  readonly #room: Room;
  readonly #newSlab: ((bytes: number) => SharedArrayBuffer) | undefined;
  #borrowed: Map<ArrayBufferLike, number> | undefined;
  #slab: Block | undefined;
  #block: Block | undefined;

  constructor(room: Room, newSlab?: (bytes: number) => SharedArrayBuffer) {
    this.#room = room;
    this.#newSlab = newSlab;
    if (room.slab !== undefined) this.#slab = this.#adopt(room.slab);
  }

  /** Bytes never go in slabs: batches and users keep them by reference. */
  reserve(size: number, isTensor: boolean): ArrayBufferLike {
    const padded = Math.ceil(size / ALIGNMENT) * ALIGNMENT;
    this.bytes += size;
    if (isTensor) this.tensorBytes += padded;
    const block = isTensor && this.#room.isShared ? this.#slabFor(size) : this.#blockFor(size);
    this.index = block.index;
    this.offset = block.used;
    block.used += padded;
    return block.buffer;
  }

  /** Refers to a view where it lies, if that is in this parcel, loose, or `mayBorrow` shared memory. */
  locate({ buffer, byteOffset }: ArrayBufferView, mayBorrow: boolean): boolean {
    let index = this.own.get(buffer) ?? this.#borrowed?.get(buffer);
    if (index === undefined && this.#room.takesLoose && isLoose(buffer)) {
      ({ index } = this.#adopt(buffer));
    } else if (index === undefined) {
      if (!mayBorrow || !(buffer instanceof SharedArrayBuffer)) return false;
      index = this.buffers.push(buffer) - 1;
      (this.#borrowed ??= new Map()).set(buffer, index);
    }
    this.index = index;
    this.offset = byteOffset;
    return true;
  }

  #slabFor(size: number): Block {
    const slab = this.#slab;
    if (slab !== undefined && slab.used + size <= slab.buffer.byteLength) return slab;
    if (this.#newSlab !== undefined) {
      return (this.#slab = this.#adopt(this.#newSlab(Math.max(size, this.tensorBytes - size))));
    }
    this.hasOverflowed = true;
    return this.#blockFor(size);
  }

  #blockFor(size: number): Block {
    if (size >= OWN_BUFFER_BYTES) {
      const spares = this.#room.spares ?? [];
      const spare = spares.findIndex((buffer) => buffer.byteLength === size);
      return this.#adopt(
        spare === -1 ? Buffer.allocUnsafeSlow(size).buffer : spares.splice(spare, 1)[0],
      );
    }
    const block = this.#block;
    if (block !== undefined && block.used + size <= block.buffer.byteLength) return block;
    const grown = Math.min(LARGEST_BLOCK_BYTES, (block?.buffer.byteLength ?? 0) * 4);
    return (this.#block = this.#adopt(new ArrayBuffer(Math.max(size, grown))));
  }

  #adopt(buffer: ArrayBufferLike): Block {
    const index = this.buffers.push(buffer) - 1;
    this.own.set(buffer, index);
    return { buffer, index, used: 0 };
  }
}
