import { xorshift } from '../contenders/xorshift.ts';

const TRIAL_ROUNDS = 2_000_000;
const TRIALS = 10;

/** How many rounds of xorshift take a microsecond here. The fastest trial is the least disturbed. */
export function roundsPerMicrosecond(): number {
  let [fastest, state] = [Infinity, 0];
  for (let trial = 0; trial < TRIALS; trial++) {
    const start = performance.now();
    state = xorshift(state, TRIAL_ROUNDS);
    fastest = Math.min(fastest, performance.now() - start);
  }
  return TRIAL_ROUNDS / (1000 * fastest);
}
