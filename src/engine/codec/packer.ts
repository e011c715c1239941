import { toStorable } from '../../checkpoint/values.ts';
import { isFailure, REJECTED } from '../../graph/chunk.ts';
import { nodeOf } from '../../graph/node.ts';
import { copyBytes, OWN_BUFFER_BYTES } from '../../tensor/copy.ts';
import {
  ARRAY_CLASSES,
  DTYPES,
  dtypeOfArray,
  type Allocator,
  type DType,
  type PackedDType,
  type TypedArray,
} from '../../tensor/dtypes.ts';
import { Scrap } from '../../tensor/free.ts';
import { isPlainArray, type Fields } from '../../tensor/structure.ts';
import type { Column } from '../../tensor/table/column.ts';
import { LentBytes } from '../../tensor/table/lent-bytes.ts';
import { isRowList, type RowList } from '../../tensor/table/row-list.ts';
import { isRow, Row } from '../../tensor/table/row.ts';
import { isTensor, type Tensor } from '../../tensor/tensor.ts';
import { weigh } from '../../tensor/weigh.ts';
import { Arena } from './arena.ts';
import { Tag, toNumberList, type Parcel } from './parcel.ts';
import { RowSink } from './row-sink.ts';
import { cannotCross, Uncloneable } from './uncloneable.ts';
import { cloneUnshared } from './unshare.ts';
import { toWire } from './wire-error.ts';

/** Anything deeper may contain itself, and is left to structured cloning. */
const MAX_DEPTH = 100;

class TooDeep {}

export interface Packing {
  /** Sends views of shared memory as they are. Their owner must outwait the receiver. */
  readonly mayBorrow?: boolean;
  /** Sends small values that are alike as the rows of a table. */
  readonly tabulates?: boolean;
  /** No lease will cover these values. */
  readonly avoidsSlabs?: boolean;
}

/** Makes a `Parcel`. Each value is copied as it is added, so its maker may reuse its memory. */
export class Packer {
  count = 0;
  readonly #arena: Arena;
  readonly #packing: Packing;
  readonly #rows = new RowSink();
  readonly #tags: number[] = [];
  readonly #numbers: number[] = [];
  readonly #references: unknown[] = [];
  readonly #scraps: Scrap[] = [];
  #latestKeys: (readonly string[])[] = [];
  #referencedBytes = 0;
  /** How many of the values are themselves rows. */
  #rowCount = 0;
  #table: Parcel | undefined;

  constructor(arena: Arena, packing: Packing = {}) {
    this.#arena = arena;
    this.#packing = packing;
  }

  get bytes(): number {
    return this.#arena.bytes + this.#numbers.length * 8 + this.#referencedBytes + this.#rows.bytes;
  }

  /** Tensors made with this are in the parcel already, and `add` does not copy them. */
  readonly allocate: Allocator = (dtype, length) => this.#allocate(dtype, length, true);

  /** Throws, and adds nothing, if the value cannot be cloned. `what` names it in that error. */
  add(value: unknown, what: string): void {
    if (this.#tags.length === 0 && typeof value === 'number') this.#number(value);
    else this.#addTagged(value, what);
    this.count++;
  }

  /** In place of `add`: these rows are all of the values. */
  addRows(rows: RowList): void {
    this.#rows.given.push(rows);
    this.count = this.#rowCount = rows.length;
  }

  /** In place of `add`: this column's rows are all of the values. */
  addColumn(column: Column): void {
    this.#table = this.#packTable(() => column);
    this.count = this.#rowCount = column.length;
  }

  #addTagged(value: unknown, what: string): void {
    while (this.#tags.length < this.count) this.#tag(Tag.number);
    const isGiven = value instanceof Row;
    if (isGiven || (this.#packing.tabulates && this.#rows.addValue(value))) {
      this.#rowCount++;
      return isGiven ? this.#writeRow(value) : this.#tag(Tag.row);
    }
    const thrown = this.#tryToWrite(value);
    if (thrown === undefined) return;
    if (!(thrown.reason instanceof TooDeep)) throw cannotCross(thrown.reason, what);
    // Structured cloning comes last, since it strips the class from tensors and buffers.
    if (this.#tryToWrite(value, true) === undefined) return;
    try {
      this.#writeOpaque(value);
    } catch (again) {
      throw cannotCross(again, what);
    }
  }

  /** Adds all of the value or nothing. */
  #tryToWrite(value: unknown, asStorable = false): { readonly reason: unknown } | undefined {
    const rowCount = this.#rows.given.length;
    const tagCount = this.#tags.length;
    const numberCount = this.#numbers.length;
    const referenceCount = this.#references.length;
    try {
      if (asStorable) this.#writeStorable(value);
      else this.#write(value, 0);
      return undefined;
    } catch (reason) {
      this.#rows.given.length = rowCount;
      this.#tags.length = tagCount;
      this.#numbers.length = numberCount;
      this.#references.length = referenceCount;
      this.#latestKeys = [];
      return { reason };
    }
  }

  finish(): Parcel {
    for (const scrap of this.#scraps) scrap.freeExcept(this.#arena.buffers);
    return {
      table: this.#rows.isEmpty
        ? this.#table
        : this.#packTable((allocate) => this.#rows.finish(allocate)),
      count: this.count,
      tags: this.#rowCount === this.count ? [] : toNumberList(this.#tags, Uint8Array),
      numbers: toNumberList(this.#numbers, Float64Array),
      references: this.#references,
      buffers: this.#arena.buffers,
      tensorBytes: this.#arena.tensorBytes,
      hasOverflowed: this.#arena.hasOverflowed,
    };
  }

  #allocate(dtype: PackedDType, length: number, isTensor: boolean): TypedArray {
    const ArrayClass = ARRAY_CLASSES[dtype];
    const size = length * ArrayClass.BYTES_PER_ELEMENT;
    const buffer = this.#arena.reserve(size, isTensor && !this.#packing.avoidsSlabs);
    return new ArrayClass(buffer, this.#arena.offset, length);
  }

  #packTable(make: (allocate: Allocator) => Column): Parcel {
    // Only a task's input is sure to be done with when the task is.
    const packer = new Packer(this.#arena, { avoidsSlabs: !this.#packing.mayBorrow });
    const allocate: Allocator = (dtype, length) =>
      packer.#allocate(dtype, length, dtype !== 'uint8');
    packer.add(make(allocate), 'the rows');
    return packer.finish();
  }

  #write(value: unknown, depth: number): void {
    switch (typeof value) {
      case 'number':
        this.#tag(Tag.number);
        return this.#number(value);
      case 'string':
        this.#referencedBytes += value.length;
        return this.#reference(Tag.reference, value);
      case 'bigint':
        return this.#reference(Tag.reference, value);
      case 'boolean':
        return this.#tag(value ? Tag.true : Tag.false);
      case 'undefined':
        return this.#tag(Tag.undefined);
      case 'object':
        return value === null ? this.#tag(Tag.null) : this.#writeObject(value, depth + 1);
      default:
        if (value !== REJECTED) throw new Uncloneable(value);
        return this.#tag(Tag.rejected);
    }
  }

  #writeObject(value: object, depth: number): void {
    if (depth > MAX_DEPTH) throw new TooDeep();
    if (value instanceof Row) return this.#writeRow(value);
    if (Array.isArray(value)) {
      if (!isPlainArray(value)) return this.#writeOpaque(value);
      return this.#writeList(Tag.array, value, depth);
    }
    if (Object.getPrototypeOf(value) === Object.prototype) return this.#writeRecord(value, depth);
    if (isRow(value)) return this.#writeRow(value);
    if (ArrayBuffer.isView(value)) return this.#writeView(value);
    if (isTensor(value)) return this.#writeTensor(value, depth);
    if (isRowList(value)) return this.#writeRowList(value);
    if (value instanceof LentBytes) return this.#writeLentBytes(value);
    if (value instanceof Scrap) return this.#noteScrap(value);
    if (isFailure(value))
      return this.#reference(Tag.failure, [toWire(value.error), value.isDismissed]);
    if (value instanceof Map) return this.#writeList(Tag.map, [...value], depth);
    if (value instanceof Set) return this.#writeList(Tag.set, [...value], depth);
    if (nodeOf(value) !== undefined) throw new Uncloneable(value);
    // An instance of a user's class arrives as a record of its fields, as it does when cloned.
    const isOrdinary = Object.prototype.toString.call(value) === '[object Object]';
    return isOrdinary ? this.#writeRecord(value, depth) : this.#writeOpaque(value);
  }

  #writeRow(row: Row): void {
    this.#rows.given.push(row);
    this.#tag(Tag.row);
  }

  #noteScrap(scrap: Scrap): void {
    this.#scraps.push(scrap);
    this.#tag(Tag.undefined);
  }

  #writeRowList(rows: RowList): void {
    this.#rows.given.push(rows);
    this.#tag(Tag.rowList);
    this.#number(rows.length);
  }

  #writeList(tag: number, items: readonly unknown[], depth: number): void {
    this.#tag(tag);
    this.#number(items.length);
    for (let i = 0; i < items.length; i++) this.#writePart(items[i], i, depth);
  }

  #writeRecord(record: object, depth: number): void {
    const keys = Object.keys(record);
    const latest = this.#latestKeys[depth] as readonly string[] | undefined;
    if (latest?.length === keys.length && keys.every((key, i) => key === latest[i])) {
      this.#tag(Tag.sameRecord);
    } else this.#reference(Tag.record, (this.#latestKeys[depth] = keys));
    for (const key of keys) this.#writePart((record as Fields)[key], key, depth);
  }

  #writePart(part: unknown, key: string | number, depth: number): void {
    try {
      this.#write(part, depth);
    } catch (thrown) {
      if (thrown instanceof Uncloneable) thrown.keys.unshift(key);
      throw thrown;
    }
  }

  #writeView(view: ArrayBufferView): void {
    const dtype = dtypeOfArray(view);
    if (dtype === undefined || view instanceof Uint8ClampedArray) return this.#writeOpaque(view);
    const isBytes = dtype === 'uint8';
    this.#tag(isBytes ? Tag.bytes : Tag.typedArray);
    if (!isBytes) this.#number(DTYPES.indexOf(dtype));
    this.#writeMemory(view, !isBytes);
  }

  #writeTensorHead(dtype: DType, shape: readonly number[]): void {
    this.#tag(Tag.tensor);
    this.#number(DTYPES.indexOf(dtype));
    this.#number(shape.length);
    for (const size of shape) this.#number(size);
  }

  #writeTensor({ dtype, shape, data }: Tensor, depth: number): void {
    this.#writeTensorHead(dtype, shape);
    if (!Array.isArray(data)) this.#writeMemory(data, true);
    else if (dtype === 'bytes' && data.every(isShortBytes)) this.#writeByteStrings(data);
    else this.#writeList(Tag.array, data, depth);
  }

  #writeByteStrings(items: readonly Uint8Array[]): void {
    const cuts = new Int32Array(items.length + 1);
    for (let i = 0; i < items.length; i++) cuts[i + 1] = cuts[i] + items[i].length;
    const target = this.#roomForByteStrings(cuts);
    for (let i = 0; i < items.length; i++) target.set(items[i], cuts[i]);
  }

  #writeLentBytes({ bytes, cuts, shape }: LentBytes): void {
    this.#writeTensorHead('bytes', shape);
    this.#roomForByteStrings(cuts).set(bytes);
  }

  #roomForByteStrings(cuts: Int32Array): Uint8Array {
    const size = cuts[cuts.length - 1];
    this.#tag(Tag.byteStrings);
    this.#writeMemory(cuts, false);
    const target = new Uint8Array(this.#arena.reserve(size, false), this.#arena.offset, size);
    this.#number(this.#arena.index);
    this.#number(this.#arena.offset);
    return target;
  }

  #writeMemory(view: ArrayBufferView, isNumeric: boolean): void {
    const arena = this.#arena;
    const size = view.byteLength;
    const { mayBorrow = false, avoidsSlabs } = this.#packing;
    if (!arena.locate(view, mayBorrow && isNumeric)) {
      copyBytes(view, arena.reserve(size, isNumeric && !avoidsSlabs), arena.offset);
    }
    this.#number(arena.index);
    this.#number(arena.offset);
    this.#number(size);
  }

  /** `toStorable` has its own limit of depth, and leaves no cycle. */
  #writeStorable(value: unknown): void {
    this.#tag(Tag.storable);
    this.#write(toStorable(value, { takesClones: true }), -Infinity);
  }

  #writeOpaque(value: unknown): void {
    try {
      // Node 20 clones a URL as an empty object, where later versions refuse it.
      if (value instanceof URL) throw new TypeError();
      this.#reference(
        Tag.reference,
        this.#packing.mayBorrow ? structuredClone(value) : cloneUnshared(value),
      );
      this.#referencedBytes += weigh(value);
    } catch {
      throw new Uncloneable(value);
    }
  }

  #tag(tag: number): void {
    this.#tags.push(tag);
  }

  #number(value: number): void {
    this.#numbers.push(value);
  }

  #reference(tag: number, value: unknown): void {
    this.#tag(tag);
    this.#references.push(value);
  }
}

/** Shared memory in a kernel's arguments stays shared, so that it can serve as a channel. */
export function packArgs(args: unknown): Parcel {
  const packer = new Packer(new Arena({ isShared: false }), { mayBorrow: true });
  packer.add(args, "the kernel's args");
  return packer.finish();
}

const isShortBytes = (item: unknown): item is Uint8Array =>
  item instanceof Uint8Array && item.length < OWN_BUFFER_BYTES;
