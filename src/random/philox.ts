/** Two 64-bit seeds, which name one stream of words. */
export type SeedPair = readonly [bigint, bigint];

const MULTIPLIER_0 = 0xd2511f53 | 0;
const MULTIPLIER_1 = 0xcd9e8d57 | 0;
const KEY_STEP_0 = 0x9e3779b9 | 0;
const KEY_STEP_1 = 0xbb67ae85 | 0;
const WORD = 2 ** 32;

/** The high half of a 64-bit product, from 16-bit pieces, so that nothing leaves the integers. */
function multiplyHigh(a: number, b: number): number {
  const low = Math.imul(a >>> 16, b & 0xffff) + (Math.imul(a & 0xffff, b & 0xffff) >>> 16);
  const middle = Math.imul(a & 0xffff, b >>> 16) + (low & 0xffff);
  return (Math.imul(a >>> 16, b >>> 16) + (low >>> 16) + (middle >>> 16)) | 0;
}

/** Philox4x32-10: turns four counter words into four random ones, in place. */
export function scramble(block: Uint32Array, key0: number, key1: number): Uint32Array {
  let c0 = block[0] | 0;
  let c1 = block[1] | 0;
  let c2 = block[2] | 0;
  let c3 = block[3] | 0;
  key0 |= 0;
  key1 |= 0;
  for (let round = 0; round < 10; round++) {
    const next0 = multiplyHigh(MULTIPLIER_1, c2) ^ c1 ^ key0;
    const next2 = multiplyHigh(MULTIPLIER_0, c0) ^ c3 ^ key1;
    c1 = Math.imul(MULTIPLIER_1, c2);
    c3 = Math.imul(MULTIPLIER_0, c0);
    c0 = next0;
    c2 = next2;
    key0 = (key0 + KEY_STEP_0) | 0;
    key1 = (key1 + KEY_STEP_1) | 0;
  }
  block[0] = c0;
  block[1] = c1;
  block[2] = c2;
  block[3] = c3;
  return block;
}

export const lowWord = (value: bigint): number => Number(BigInt.asUintN(32, value));
export const highWord = (value: bigint): number => lowWord(value >> 32n);

/** TensorFlow's stream of 32-bit words for a pair of seeds, readable at any position. */
export class Philox {
  readonly #seed: readonly number[];
  readonly #block = new Uint32Array(4);
  #blockNumber = -1;

  constructor([seed, seed2]: SeedPair) {
    this.#seed = [lowWord(seed), highWord(seed), lowWord(seed2), highWord(seed2)];
  }

  wordAt(position: number): number {
    const blockNumber = Math.floor(position / 4);
    if (blockNumber !== this.#blockNumber) {
      this.#fill(blockNumber >>> 0, Math.floor(blockNumber / WORD));
      this.#blockNumber = blockNumber;
    }
    return this.#block[position - blockNumber * 4];
  }

  /** Words `2n` and `2n + 1` as new seeds. Epoch numbers outgrow doubles, hence the bigint. */
  pairAt(n: bigint): SeedPair {
    this.#fill(lowWord(n >> 1n), highWord(n >> 1n));
    this.#blockNumber = -1;
    const first = Number(n & 1n) * 2;
    return [BigInt(this.#block[first]), BigInt(this.#block[first + 1])];
  }

  #fill(low: number, high: number): void {
    const block = this.#block;
    const seed = this.#seed;
    block[0] = low;
    block[1] = high;
    block[2] = seed[2];
    block[3] = seed[3];
    scramble(block, seed[0], seed[1]);
  }
}
