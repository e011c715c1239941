import { fromStorable } from '../../checkpoint/values.ts';
import type { MillraceError } from '../../errors.ts';
import { Failure, REJECTED, type Chunk } from '../../graph/chunk.ts';
import type { Packed } from '../../graph/packed.ts';
import {
  ARRAY_CLASSES,
  DTYPES,
  isPacked,
  type PackedDType,
  type TypedArray,
} from '../../tensor/dtypes.ts';
import { setField } from '../../tensor/structure.ts';
import { valueAt, type Column } from '../../tensor/table/column.ts';
import { RowList } from '../../tensor/table/row-list.ts';
import { Row, type Table } from '../../tensor/table/row.ts';
import { select, valuesOf } from '../../tensor/table/selection.ts';
import { tableOf } from '../../tensor/table/table.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { Arena } from './arena.ts';
import { Packer } from './packer.ts';
import { Tag, type Parcel } from './parcel.ts';
import { fromWire, type WireError } from './wire-error.ts';

/** Hears of each value that has a part in shared memory. */
type OnShared = (value: object) => void;

const tableIn = ({ table }: Parcel): Table | undefined =>
  table && tableOf(unpack(table)[0] as Column, undefined, true);

export function unpack(parcel: Parcel): Chunk {
  const packed = readAll(parcel, false);
  return Array.isArray(packed) ? packed : valuesOf(select(packed));
}

/** Gives rows as they are, and not their values. */
export function unpackPacked(parcel: Parcel, onShared?: OnShared): Packed {
  return readAll(parcel, true, onShared);
}

function readAll(parcel: Parcel, keepsRows: boolean, onShared?: OnShared): Packed {
  const { count, tags, numbers } = parcel;
  const table = tableIn(parcel);
  if (tags.length === 0 && table !== undefined) return RowList.of(table, 0, count);
  const values = new Array<unknown>(count);
  if (tags.length === 0) {
    for (let i = 0; i < count; i++) values[i] = numbers[i];
    return values;
  }
  const reader = new ParcelReader(parcel, table, keepsRows);
  for (let i = 0; i < count; i++) {
    reader.sawShared = false;
    const value = reader.read(0);
    if (reader.sawShared) onShared?.(value as object);
    values[i] = value;
  }
  return values;
}

/** The value as another thread would receive it. */
export function asIfSent(value: unknown, what: string): unknown {
  const type = typeof value;
  if (type !== 'object' && type !== 'function' && type !== 'symbol') return value;
  const packer = new Packer(new Arena({ isShared: false }));
  packer.add(value, what);
  return unpack(packer.finish())[0];
}

class ParcelReader {
  sawShared = false;
  readonly #parcel: Parcel;
  readonly #latestKeys: (readonly string[])[] = [];
  readonly #keepsRows: boolean;
  readonly #table: Table | undefined;
  #row = 0;
  #tag = 0;
  #number = 0;
  #reference = 0;

  constructor(parcel: Parcel, table: Table | undefined, keepsRows: boolean) {
    this.#parcel = parcel;
    this.#keepsRows = keepsRows;
    this.#table = table;
  }

  read(depth: number): unknown {
    switch (this.#parcel.tags[this.#tag++]) {
      case Tag.number:
        return this.#nextNumber();
      case Tag.reference:
        return this.#nextReference();
      case Tag.row:
        return this.#keepsRows
          ? new Row(this.#table!, this.#row++)
          : valueAt(this.#table!.column, this.#row++);
      case Tag.rowList:
        return this.#readRowList();
      case Tag.null:
        return null;
      case Tag.true:
        return true;
      case Tag.false:
        return false;
      case Tag.array:
        return this.#readList(depth + 1);
      case Tag.record:
        this.#latestKeys[depth + 1] = this.#nextReference() as string[];
        return this.#readRecord(depth + 1);
      case Tag.sameRecord:
        return this.#readRecord(depth + 1);
      case Tag.map:
        return new Map(this.#readList(depth + 1) as [unknown, unknown][]);
      case Tag.set:
        return new Set(this.#readList(depth + 1));
      case Tag.bytes:
        return Buffer.from(this.#nextBuffer(), this.#nextNumber(), this.#nextNumber());
      case Tag.byteStrings:
        return this.#readByteStrings();
      case Tag.typedArray:
        return this.#readArray(DTYPES[this.#nextNumber()] as PackedDType);
      case Tag.tensor:
        return this.#readTensor(depth);
      case Tag.storable:
        return fromStorable(this.read(depth));
      case Tag.failure:
        return this.#readFailure();
      case Tag.rejected:
        return REJECTED;
      default:
        return undefined;
    }
  }

  #readRowList(): RowList {
    const count = this.#nextNumber();
    return RowList.of(this.#table!, (this.#row += count) - count, count);
  }

  #readList(depth: number): unknown[] {
    const items: unknown[] = [];
    for (let left = this.#nextNumber(); left > 0; left--) items.push(this.read(depth));
    return items;
  }

  #readRecord(depth: number): Record<string, unknown> {
    const record: Record<string, unknown> = {};
    for (const key of this.#latestKeys[depth]) setField(record, key, this.read(depth));
    return record;
  }

  #readByteStrings(): Buffer[] {
    const cuts = this.#readArray('int32') as Int32Array;
    const items = new Array<Buffer>(cuts.length - 1);
    const [buffer, at] = [this.#nextBuffer(), this.#nextNumber()];
    for (let i = 0; i < items.length; i++) {
      items[i] = Buffer.from(buffer, at + cuts[i], cuts[i + 1] - cuts[i]);
    }
    return items;
  }

  #readArray(dtype: PackedDType): TypedArray {
    const ArrayClass = ARRAY_CLASSES[dtype];
    const buffer = this.#nextBuffer();
    this.sawShared ||= buffer instanceof SharedArrayBuffer;
    const offset = this.#nextNumber();
    return new ArrayClass(buffer, offset, this.#nextNumber() / ArrayClass.BYTES_PER_ELEMENT);
  }

  #readTensor(depth: number): Tensor {
    const dtype = DTYPES[this.#nextNumber()];
    const shape: number[] = [];
    for (let rank = this.#nextNumber(); rank > 0; rank--) shape.push(this.#nextNumber());
    const data = isPacked(dtype) ? this.#readArray(dtype) : (this.read(depth) as string[]);
    return new Tensor(dtype, data, shape);
  }

  #readFailure(): Failure {
    const [error, isDismissed] = this.#nextReference() as [WireError, boolean];
    return Object.assign(new Failure(fromWire(error) as MillraceError), { isDismissed });
  }

  #nextNumber(): number {
    return this.#parcel.numbers[this.#number++];
  }

  #nextReference(): unknown {
    return this.#parcel.references[this.#reference++];
  }

  #nextBuffer(): ArrayBufferLike {
    return this.#parcel.buffers[this.#nextNumber()];
  }
}
