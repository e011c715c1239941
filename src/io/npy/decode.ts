import {
  allocateOwned,
  ARRAY_CLASSES,
  asBuffer,
  viewOf,
  type TypedArray,
} from '../../tensor/dtypes.ts';
import { sizeOf } from '../../tensor/nested.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import { recordColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import { Tensor } from '../../tensor/tensor.ts';
import type { ItemType, NumberType, StringType, StructType } from './item-type.ts';
import { copyStrided } from './strides.ts';

/** Items in row-major order, with nothing between them. */
export interface Rows {
  readonly bytes: Buffer;
  readonly length: number;
  readonly shape: readonly number[];
}

const LAST_CODE_POINT = 0x10_ff_ff;
const SWAPS = { 2: 'swap16', 4: 'swap32', 8: 'swap64' } as const;

/** Rows with text that is not Unicode are added to `badRows`. */
export function decodeRows(type: ItemType, rows: Rows, badRows: Set<number>): Column {
  if (type.kind === 'struct') return decodeStructs(type, rows, badRows);
  if (type.kind !== 'number') return decodeStrings(type, rows, badRows);
  const dtype = type.dtype === 'float16' ? 'float32' : type.dtype;
  const { bytes, length, shape } = rows;
  return { kind: 'fixed', length, dtype, shape, data: decodeNumbers(type, bytes) };
}

function decodeNumbers({ dtype, size, isBigEndian }: NumberType, bytes: Buffer): TypedArray {
  const count = bytes.length / size;
  if (dtype === 'float16') {
    const [view, data] = [viewOf(bytes), new Float32Array(count)];
    for (let i = 0; i < count; i++) data[i] = widen(view.getUint16(2 * i, !isBigEndian));
    return data;
  }
  const isSwapped = isBigEndian && size > 1;
  if (!isSwapped && bytes.byteOffset % size === 0) {
    return new ARRAY_CLASSES[dtype](bytes.buffer, bytes.byteOffset, count);
  }
  const data = allocateOwned(dtype, count);
  const copy = asBuffer(data);
  copy.set(bytes);
  if (isSwapped) copy[SWAPS[size as keyof typeof SWAPS]]();
  return data;
}

/** The worth of the last bit of a float16, by its sign and exponent. */
const HALF_UNITS = Float64Array.from(
  { length: 64 },
  (_, top) => (top < 32 ? 1 : -1) * 2 ** (Math.max(1, top % 32) - 25),
);

function widen(half: number): number {
  const exponent = (half >> 10) & 31;
  const fraction = half & 1023;
  const unit = HALF_UNITS[half >> 10];
  if (exponent === 31) return fraction === 0 ? unit * Infinity : NaN;
  return unit * (exponent === 0 ? fraction : 1024 + fraction);
}

/** An array of structs becomes a record of arrays. */
function decodeStructs({ size, fields }: StructType, rows: Rows, badRows: Set<number>): Column {
  const count = rows.length * sizeOf(rows.shape);
  const view = viewOf(rows.bytes);
  const columns = fields.map(({ offset, type, shape }) => {
    const width = type.size * sizeOf(shape);
    const bytes = Buffer.allocUnsafeSlow(count * width);
    const target = { view: viewOf(bytes), start: 0, stride: width };
    copyStrided({ view, start: offset, stride: size }, target, count, width);
    return decodeRows(type, { ...rows, bytes, shape: [...rows.shape, ...shape] }, badRows);
  });
  const names = fields.map(({ name }) => name);
  return recordColumn(rows.length, names, columns);
}

function decodeStrings(type: StringType, rows: Rows, badRows: Set<number>): Column {
  const { bytes, length, shape } = rows;
  const width = sizeOf(shape);
  const view = viewOf(bytes);
  const items = Array.from({ length: length * width }, (_, item) => {
    const start = item * type.size;
    let end = start + type.size;
    if (type.kind !== 'raw') while (end > start && bytes[end - 1] === 0) end--;
    if (type.kind !== 'text') return bytes.subarray(start, end);
    const text = decodeUtf32(view, start, end, type.isBigEndian);
    if (text === undefined) badRows.add(Math.floor(item / width));
    return text ?? '';
  });
  if (shape.length === 0) return columnOf(items);
  const dtype = type.kind === 'text' ? 'string' : 'bytes';
  const rowAt = (row: number) => items.slice(row * width, (row + 1) * width) as string[] | Buffer[];
  return valueColumn(Array.from({ length }, (_, row) => new Tensor(dtype, rowAt(row), shape)));
}

/** `end` may fall inside the last unit. Node has no decoder for this encoding. */
function decodeUtf32(
  view: DataView,
  start: number,
  end: number,
  isBigEndian: boolean,
): string | undefined {
  let text = '';
  for (let at = start; at < end; at += 4) {
    const point = view.getUint32(at, !isBigEndian);
    if (point > LAST_CODE_POINT) return undefined;
    text += String.fromCodePoint(point);
  }
  return text;
}
