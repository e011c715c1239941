import { randomInt } from 'node:crypto';
import { invalidArgument, show } from '../errors.ts';
import { highWord, lowWord, scramble, type SeedPair } from './philox.ts';

/** A whole number, or a pair of them. */
export type Seed = number | bigint | readonly [number | bigint, number | bigint];

/** 64 bits from which unseeded draws derive. */
export type Key = bigint;

const GRAPH_SEED = 87654321n;
const SEED_MODULUS = 2147483647n;

const isWhole = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || Number.isInteger(value);

/** One number becomes a pair as it does in TensorFlow. */
export function toSeedPair(seed: unknown): SeedPair | undefined {
  if (seed === undefined) return undefined;
  if (isWhole(seed)) {
    return [GRAPH_SEED, ((BigInt(seed) % SEED_MODULUS) + SEED_MODULUS) % SEED_MODULUS];
  }
  if (Array.isArray(seed) && seed.length === 2 && isWhole(seed[0]) && isWhole(seed[1])) {
    return [BigInt.asIntN(64, BigInt(seed[0])), BigInt.asIntN(64, BigInt(seed[1]))];
  }
  throw invalidArgument(`A seed is a whole number or a pair of them, but got ${show(seed)}.`);
}

export function drawKey(): Key {
  return BigInt(randomInt(2 ** 48 - 1));
}

const block = new Uint32Array(4);

/** A key that is independent of `key`, and of those derived from it with another `label`. */
export function deriveKey(key: Key, label: number | bigint): Key {
  let rest = BigInt(label);
  do {
    block[0] = lowWord(rest);
    block[1] = highWord(rest);
    block[2] = 0;
    // Keeps these blocks apart from those of `elementDraws`.
    block[3] = 1;
    scramble(block, lowWord(key), highWord(key));
    key = (BigInt(block[1]) << 32n) | BigInt(block[0]);
    rest >>= 64n;
  } while (rest > 0n);
  return key;
}

/** The numbers in [0, 1) that belong to one element, 53 random bits each. */
export function elementDraws(keyLow: number, keyHigh: number, index: number): () => number {
  let drawn = 0;
  return () => {
    block[0] = index % 2 ** 32;
    block[1] = index / 2 ** 32;
    block[2] = drawn++;
    block[3] = 0;
    scramble(block, keyLow, keyHigh);
    return ((block[0] >>> 11) * 2 ** 32 + block[1]) / 2 ** 53;
  };
}
