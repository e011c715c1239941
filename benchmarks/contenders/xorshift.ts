/** Work that no compiler can shorten. The result is never 0. */
export function xorshift(seed: number, rounds: number): number {
  let state = (seed + 1) | 0 || 1;
  for (let round = 0; round < rounds; round++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
  }
  return state;
}
