import { isRowList, type RowList } from './table/row-list.ts';
import { isRow } from './table/row.ts';

const WORD_BYTES = 8;
const OBJECT_BYTES = 32;
const MAX_DEPTH = 5;
const SAMPLED_ITEMS = 4;

/** Roughly the bytes that a value holds. It samples long lists, so its cost does not grow with them. */
export function weigh(value: unknown, depth = 0): number {
  if (typeof value === 'string') return WORD_BYTES + value.length;
  if (typeof value !== 'object' || value === null) return WORD_BYTES;
  if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
    return OBJECT_BYTES + value.byteLength;
  }
  if (isRow(value)) return value.table.rowBytes;
  if (isRowList(value)) return value.bytes;
  if (depth === MAX_DEPTH) return OBJECT_BYTES;
  if (Array.isArray(value)) return OBJECT_BYTES + weighList(value, depth + 1);
  let bytes = OBJECT_BYTES;
  if (value instanceof Map || value instanceof Set) {
    for (const part of value.values()) bytes += weigh(part, depth + 1);
  } else for (const key in value) bytes += weigh(value[key as never], depth + 1);
  return bytes;
}

function weighList(items: readonly unknown[], depth: number): number {
  const samples = Math.min(items.length, SAMPLED_ITEMS);
  let bytes = 0;
  for (let i = 0; i < samples; i++) {
    bytes += weigh(items[Math.floor((i * items.length) / samples)], depth);
  }
  return samples === 0 ? 0 : (bytes * items.length) / samples;
}

export interface Heft {
  readonly bytes: number;
  readonly largest: number;
}

/** Below this size, weighing every element would cost a good part of making it. */
export const SMALL_BYTES = 512;
const SHORT_LIST = 16;

/** Weighs each element, unless they are many and small. A chunk ends at a large one, so that is seen. */
export function heftOf(elements: readonly unknown[] | RowList): Heft {
  const { length } = elements;
  if (isRowList(elements)) {
    const { bytes } = elements;
    return { bytes, largest: bytes / Math.max(1, length) };
  }
  if (length > SHORT_LIST) {
    const [bytes, last] = [weighList(elements, 0), weigh(elements[length - 1])];
    const mean = bytes / length;
    if (mean < SMALL_BYTES && last < SMALL_BYTES) return { bytes, largest: mean };
  }
  let [bytes, largest] = [0, 0];
  for (const element of elements) {
    const weight = weigh(element);
    bytes += weight;
    if (weight > largest) largest = weight;
  }
  return { bytes, largest };
}
