import { IntervalUnit, Precision, Type, type DataType } from '@uwdata/flechette';
import { dtypeOfArray } from '../../tensor/dtypes.ts';
import { scalarColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import { ensure } from '../columnar/limits.ts';
import {
  binaries,
  bitsIn,
  decimals,
  eachString,
  fixedStrings,
  halfFloats,
  numbersIn,
  signedInteger,
  texts,
  type Strings,
} from '../columnar/scalars.ts';
import type { Stored } from './batch.ts';

/** The values of a type that has no children, with anything where they are null. */
export function flatColumn(stored: Stored): Column {
  const { type, length } = stored;
  const [, data] = stored.buffers;
  switch (type.typeId) {
    case Type.Bool:
      return scalarColumn('bool', bitsIn(data, length));
    case Type.Utf8:
    case Type.LargeUtf8:
      return texts(stringsOf(stored));
    case Type.Binary:
    case Type.LargeBinary:
      return binaries(stringsOf(stored));
    case Type.FixedSizeBinary:
      return binaries(fixedStrings(data, type.stride, length));
    case Type.Decimal: {
      const values = fixedStrings(data, type.bitWidth / 8, length);
      const unscaled = eachString(values, (value) => signedInteger(Buffer.from(value).reverse()));
      return decimals(unscaled, type.scale);
    }
    case Type.Float:
      return type.precision === Precision.HALF ? halfFloats(data, length) : numbers(stored);
    case Type.Interval:
      if (type.unit === IntervalUnit.YEAR_MONTH) return numbers(stored);
      return intervals(data, length, type.unit === IntervalUnit.MONTH_DAY_NANO);
    default:
      return numbers(stored);
  }
}

export function numbers({ type, buffers, length }: Stored) {
  const numeric = type.typeId === Type.Dictionary ? type.indices : type;
  const dtype = 'values' in numeric && numeric.values && dtypeOfArray(new numeric.values(0));
  ensure(typeof dtype === 'string', 'a column has no type');
  return scalarColumn(dtype, numbersIn(buffers[1], dtype, length));
}

function intervals(data: Buffer, length: number, hasNanoseconds: boolean): Column {
  const values = eachString(fixedStrings(data, hasNanoseconds ? 16 : 8, length), (value) => {
    const parts = [value.readInt32LE(0), value.readInt32LE(4)];
    return hasNanoseconds ? [...parts, value.readBigInt64LE(8)] : parts;
  });
  return valueColumn(values);
}

function stringsOf(stored: Stored): Strings {
  const [, , bytes] = stored.buffers;
  const offsets = offsetsOf(stored, bytes.length);
  const [start] = offsets;
  return {
    bytes: bytes.subarray(start, offsets.at(-1)),
    offsets: start === 0 ? offsets : offsets.map((offset) => offset - start),
  };
}

/** Where each value starts and the last ends, among `size` bytes or items. */
export function offsetsOf({ type, buffers, length }: Stored, size: number): Int32Array {
  const offsets = positionsIn(buffers[1], type, length + 1);
  let ascend = offsets[0] >= 0 && offsets[length] <= size;
  for (let i = 0; i < length; i++) ascend &&= offsets[i] <= offsets[i + 1];
  ensure(ascend, 'its offsets are out of order');
  return offsets;
}

export function positionsIn(bytes: Buffer, type: DataType, count: number): Int32Array {
  const isWide = 'offsets' in type && type.offsets === BigInt64Array;
  const words = numbersIn(bytes, 'int32', isWide ? 2 * count : count) as Int32Array;
  if (!isWide) return words;
  const positions = new Int32Array(count);
  for (let i = 0; i < count; i++) positions[i] = words[2 * i + 1] === 0 ? words[2 * i] : -1;
  return positions;
}

/** What does not fit becomes -1, which is outside every dictionary and column. */
export function asIndices({ data }: ReturnType<typeof numbers>): Int32Array {
  const indices = new Int32Array(data.length);
  for (let i = 0; i < data.length; i++) {
    const index = Number(data[i]);
    indices[i] = index === (index | 0) ? index : -1;
  }
  return indices;
}
