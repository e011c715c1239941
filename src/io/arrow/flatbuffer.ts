import { ensure, within } from '../columnar/limits.ts';

/** A FlatBuffers table. Fields go by their place in its definition, and a read out of bounds throws. */
export class Table {
  readonly bytes: Buffer;
  readonly position: number;

  /** `pointer` is where the offset of the table is stored. */
  constructor(bytes: Buffer, pointer = 0) {
    this.bytes = bytes;
    this.position = pointer + bytes.readUInt32LE(pointer);
  }

  /** Absent numbers are 0. */
  integer(field: number, width: 1 | 2 | 8): number {
    const at = this.#find(field);
    if (at === undefined) return 0;
    return width === 8 ? int64At(this.bytes, at) : this.bytes.readIntLE(at, width);
  }

  table(field: number): Table | undefined {
    const at = this.#find(field);
    return at === undefined ? undefined : new Table(this.bytes, at);
  }

  tables(field: number): Table[] {
    return this.vector(field, 4, (bytes, at) => new Table(bytes, at));
  }

  vector<T>(field: number, stride: number, read: (bytes: Buffer, at: number) => T): T[] {
    const { start, length } = this.extent(field, stride);
    return Array.from({ length }, (_, i) => read(this.bytes, start + i * stride));
  }

  /** Of a vector or a string. */
  extent(field: number, stride: number): { start: number; length: number } {
    const pointer = this.#find(field);
    if (pointer === undefined) return { start: 0, length: 0 };
    const at = pointer + this.bytes.readUInt32LE(pointer);
    const length = this.bytes.readUInt32LE(at);
    within(this.bytes, at + 4, length * stride);
    return { start: at + 4, length };
  }

  #find(field: number): number | undefined {
    const { bytes, position } = this;
    const directory = position - bytes.readInt32LE(position);
    const slot = 4 + 2 * field;
    const offset = slot < bytes.readInt16LE(directory) ? bytes.readInt16LE(directory + slot) : 0;
    return offset === 0 ? undefined : position + offset;
  }
}

export function int64At(bytes: Buffer, at: number): number {
  return Number(bytes.readBigInt64LE(at));
}

export function countAt(bytes: Buffer, at: number): number {
  const count = int64At(bytes, at);
  ensure(count >= 0, 'a size is negative');
  return count;
}
