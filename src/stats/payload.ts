import { LentBytes } from '../tensor/table/lent-bytes.ts';
import { isRowList } from '../tensor/table/row-list.ts';
import { isRow } from '../tensor/table/row.ts';
import { isTensor } from '../tensor/tensor.ts';

const SCALAR_BYTES = 8;
const MAX_DEPTH = 5;
const SAMPLED_ITEMS = 4;
/** Items of this size took longer to make than to measure, so each of them is measured. */
const LARGE_BYTES = 4096;

/** The bytes of data in a value, without the objects around them. Lists of small items are sampled. */
export function payloadOf(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.length;
  if (typeof value !== 'object') return value === undefined ? 0 : SCALAR_BYTES;
  if (value === null || depth > MAX_DEPTH) return 0;
  if (isRow(value)) return value.table.rowBytes;
  if (isRowList(value)) return value.bytes;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) return value.byteLength;
  if (Array.isArray(value)) return payloadOfList(value, depth + 1);
  if (isTensor(value)) return payloadOf(value.data, depth);
  if (value instanceof LentBytes) return value.bytes.length;
  if (value instanceof Map || value instanceof Set) return payloadOf([...value.values()], depth);
  let bytes = 0;
  for (const key in value) bytes += payloadOf(value[key as never], depth + 1);
  return bytes;
}

function payloadOfList(items: readonly unknown[], depth: number, most = SAMPLED_ITEMS): number {
  const samples = Math.min(items.length, most);
  let bytes = 0;
  for (let i = 0; i < samples; i++) {
    bytes += payloadOf(items[Math.floor((i * items.length) / samples)], depth);
  }
  if (samples === items.length) return bytes;
  const isWorthAll = depth === 1 && bytes >= LARGE_BYTES * samples;
  return isWorthAll ? payloadOfList(items, depth, Infinity) : (bytes * items.length) / samples;
}
