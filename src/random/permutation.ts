import type { Philox } from './philox.ts';

/** Each half of a number then has at most 26 bits. */
export const LONGEST_PERMUTATION = 2 ** 52;

// Checkpoints hold positions in the permuted order, so these never change.
const ROUNDS = 8;
/** Halves with fewer values than this give only some of the orders. */
const SMALLEST_RADIX = 16;

/** Every bit of the result depends on every bit of `value` and of the keys. */
function mix(value: number, key: number, otherKey: number): number {
  value = Math.imul(value ^ key, 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 15) ^ otherKey, 0xc2b2ae35);
  value = Math.imul(value ^ (value >>> 13), 0x27d4eb2f);
  return (value ^ (value >>> 16)) >>> 2;
}

/**
 * A random order of the numbers below `length`, readable at any position in constant time and
 * memory. It is a Feistel network on the two digits of a number. That permutes a few more numbers
 * than `length`, so one that falls outside is put through again.
 */
export function permutation(length: number, words: Philox): (position: number) => number {
  const lowRadix = Math.max(SMALLEST_RADIX, Math.ceil(Math.sqrt(length)));
  const highRadix = Math.max(SMALLEST_RADIX, Math.ceil(length / lowRadix));
  const keys = Int32Array.from({ length: 2 * ROUNDS }, (_, i) => words.wordAt(i));
  return (position) => {
    let low = (position % lowRadix) | 0;
    let high = ((position - low) / lowRadix) | 0;
    do {
      for (let i = 0; i < keys.length; i += 4) {
        low = (low + mix(high, keys[i], keys[i + 1])) % lowRadix;
        high = (high + mix(low, keys[i + 2], keys[i + 3])) % highRadix;
      }
      position = high * lowRadix + low;
    } while (position >= length);
    return position;
  };
}
