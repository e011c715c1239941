import { asBuffer, viewOf, type TypedArray } from '../../tensor/dtypes.ts';
import { sizeOf } from '../../tensor/nested.ts';
import { columnOf } from '../../tensor/table/builder.ts';
import { recordColumn, valueColumn, type Column } from '../../tensor/table/column.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { asNumbers, widenHalves } from '../numbers.ts';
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
  // The bytes may be read again, so only a copy is swapped.
  const ordered =
    isBigEndian && size > 1
      ? asBuffer(new Uint8Array(bytes))[SWAPS[size as keyof typeof SWAPS]]()
      : bytes;
  return dtype === 'float16'
    ? widenHalves(asNumbers(ordered, 'uint16') as Uint16Array)
    : asNumbers(ordered, dtype);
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
