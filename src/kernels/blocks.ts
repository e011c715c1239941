import { markAsUntransferable } from 'node:worker_threads';
import type { TensorData } from '../tensor/dtypes.ts';

const BLOCK_WORDS = 8 * 1024;
const LARGEST_CUT_WORDS = BLOCK_WORDS / 16;

const CLASSES = { int32: Int32Array, float32: Float32Array, int64: BigInt64Array };

let buffer = new ArrayBuffer(0);
let block = new Int32Array(buffer);
let used = BLOCK_WORDS;

/**
 * A copy of the first `count` words, seen as `dtype`. An ArrayBuffer costs more to make than a short
 * result does to compute, so those are cut from a common block. No part of one is ever used again.
 */
export function copyWords<D extends keyof typeof CLASSES>(
  dtype: D,
  words: Int32Array,
  count: number,
): TensorData[D] {
  const ArrayClass = CLASSES[dtype];
  if (count > LARGEST_CUT_WORDS)
    return new ArrayClass(words.slice(0, count).buffer) as TensorData[D];
  if (used + count >= BLOCK_WORDS) startBlock();
  const start = used;
  const target = block;
  for (let i = 0; i < count; i++) target[start + i] = words[i];
  // An int64 must start at an even word.
  used += count + (count & 1);
  return new ArrayClass(buffer, 4 * start, dtype === 'int64' ? count >> 1 : count) as TensorData[D];
}

function startBlock(): void {
  buffer = new ArrayBuffer(4 * BLOCK_WORDS);
  // Transferring one result would empty its neighbours.
  markAsUntransferable(buffer);
  block = new Int32Array(buffer);
  used = 0;
}
