import { Type, UnionMode, type UnionType } from '@uwdata/flechette';
import { recordColumn, valueAt, valueColumn, type Column } from '../../tensor/table/column.ts';
import { lists, listsOf, pairs, pick, tabulate } from '../columnar/compose.ts';
import { checkExpansion, checkLimit, ensure, MAX_VALUES, within } from '../columnar/limits.ts';
import { bitsIn, numbersIn, textOf } from '../columnar/scalars.ts';
import { distinct } from '../columnar/selection.ts';
import type { Stored } from './batch.ts';
import { asIndices, flatColumn, numbers, offsetsOf, positionsIn } from './flat.ts';

type DictionaryOf = (id: number) => Column | undefined;

const VIEW_BYTES = 16;
const LONGEST_INLINE_VIEW = 12;

/** Turns the fields of one batch into columns. flechette's own values are lossy, and unchecked. */
export class Converter {
  readonly #dictionaryOf: DictionaryOf;
  readonly #bytes: number;
  #implied = 0;
  #viewedBytes = 0;

  constructor(dictionaryOf: DictionaryOf, bytes: number) {
    this.#dictionaryOf = dictionaryOf;
    this.#bytes = bytes;
  }

  convert(stored: Stored): Column {
    const { type, length, nullCount, buffers } = stored;
    if (length === 0) return valueColumn([]);
    const hasBitmap = nullCount > 0 && buffers.length > 0 && type.typeId !== Type.Union;
    const isValid = hasBitmap ? bitsIn(buffers[0], length) : undefined;
    const column = this.#values(stored, isValid);
    if (isValid === undefined) return column;
    return tabulate(length, (row) => (isValid[row] ? valueAt(column, row) : null));
  }

  /** Counts values that no bytes of the batch bear out. */
  #imply(count: number): void {
    const limit = Math.min(MAX_VALUES, MAX_VALUES / 4 + 64 * this.#bytes);
    checkLimit((this.#implied += count), limit, 'nulls or repeated values in a batch');
  }

  #values(stored: Stored, isValid: Uint8Array | undefined): Column {
    const { type, length, children } = stored;
    switch (type.typeId) {
      case Type.Null:
        this.#imply(length);
        return tabulate(length, () => null);
      case Type.Struct: {
        if (children.length === 0) this.#imply(length);
        const names = distinct(type.children.map(({ name }) => name ?? ''));
        return recordColumn(length, names, this.#fields(stored));
      }
      case Type.List:
      case Type.LargeList:
        return listsOf(this.convert(children[0]), offsetsOf(stored, children[0].length));
      case Type.Map: {
        const [keys, values] = this.#fields(children[0]);
        return listsOf(pairs(keys, values), offsetsOf(stored, keys.length));
      }
      case Type.FixedSizeList: {
        const { stride } = type;
        const items = this.convert(children[0]);
        if (stride === 0) this.#imply(length);
        ensure(stride >= 0 && stride * length <= items.length, 'its lists have too few items');
        const offsets = new Int32Array(length + 1).map((_, row) => row * stride);
        return listsOf(items, offsets);
      }
      case Type.ListView:
      case Type.LargeListView:
        return this.#listViews(stored);
      case Type.BinaryView:
      case Type.Utf8View:
        return this.#views(stored, isValid);
      case Type.Dictionary:
        return lookUp(this.#dictionaryOf(type.id), asIndices(numbers(stored)), isValid);
      case Type.RunEndEncoded:
        return this.#runs(stored);
      case Type.Union:
        return this.#union(stored, type);
      default:
        if (type.typeId === Type.FixedSizeBinary && type.stride === 0) this.#imply(length);
        return flatColumn(stored);
    }
  }

  #fields({ length, children }: Stored): Column[] {
    return children.map((child) => {
      ensure(child.length >= length, 'a field has too few values');
      return this.convert({ ...child, length });
    });
  }

  #listViews({ type, length, buffers, children }: Stored): Column {
    const items = this.convert(children[0]);
    const starts = positionsIn(buffers[1], type, length);
    const ends = positionsIn(buffers[2], type, length).map((size, row) => {
      const end = starts[row] + size;
      ensure(starts[row] >= 0 && size >= 0 && end <= items.length, 'a list is out of bounds');
      if (items.kind !== 'fixed' || items.dtype === 'bool') this.#imply(size);
      return end;
    });
    return lists(items, starts, ends);
  }

  #views({ type, length, buffers }: Stored, isValid: Uint8Array | undefined): Column {
    const [, views, ...data] = buffers;
    within(views, 0, length * VIEW_BYTES);
    const values: Buffer[] = [];
    for (let row = 0, at = 0; row < length; row++, at += VIEW_BYTES) {
      const size = isValid?.[row] === 0 ? 0 : views.readInt32LE(at);
      values[row] =
        size <= LONGEST_INLINE_VIEW
          ? within(views, at + 4, size)
          : within(data[views.readInt32LE(at + 8)], views.readInt32LE(at + 12), size);
      this.#viewedBytes += size;
    }
    checkExpansion(this.#bytes, this.#viewedBytes, 'a batch');
    return valueColumn(type.typeId === Type.Utf8View ? values.map(textOf) : values);
  }

  #runs({ length, children }: Stored): Column {
    this.#imply(length);
    const indices = new Int32Array(length);
    let start = 0;
    for (const [run, end] of asIndices(numbers(children[0])).entries()) {
      ensure(end > start, 'its runs are out of order');
      indices.fill(run, start, end);
      start = end;
    }
    ensure(start >= length, 'its runs end too soon');
    return pick(this.convert(children[1]), indices);
  }

  #union({ length, buffers, children }: Stored, type: UnionType): Column {
    const isDense = type.mode === UnionMode.Dense;
    const members = children.map((child) => this.convert(child));
    const typeIds = numbersIn(buffers.at(isDense ? -2 : -1)!, 'int8', length) as Int8Array;
    const offsets = isDense ? positionsIn(buffers.at(-1)!, type, length) : undefined;
    return tabulate(length, (row) => {
      const member = members[type.typeMap[typeIds[row]] ?? typeIds[row]];
      const at = offsets?.[row] ?? row;
      ensure(at >= 0 && at < member?.length, 'a union names a value that is not there');
      return valueAt(member, at);
    });
  }
}

function lookUp(dictionary: Column | undefined, indices: Int32Array, isValid?: Uint8Array): Column {
  // A column of only nulls needs no dictionary, and the index of a null may be anything.
  if (isValid?.includes(1) === false) return tabulate(indices.length, () => null);
  ensure(dictionary !== undefined, 'it has no dictionary');
  return pick(dictionary, isValid ? indices.map((at, row) => at * isValid[row]) : indices);
}
