import { setTimeout } from 'node:timers/promises';
import { Dataset, inline, type Context } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { busy, computing, waiting } from './delay-kernels.ts';

const FUNCTIONS = {
  closure: (ms: number) => (value: number) => busy(value, ms),
  'async closure': (ms: number) => async (value: number) =>
    ms >= 1 ? setTimeout(ms, value) : value,
  kernel: (ms: number) => computing.with(ms),
  inline: (ms: number) =>
    inline((value: number, { args }: Context<number>) => {
      for (const end = performance.now() + args; performance.now() < end;);
      return value;
    }, ms),
  'async kernel': (ms: number) => (ms >= 1 ? waiting.with(ms) : computing.with(ms)),
};

export type Kind = keyof typeof FUNCTIONS;

export interface Job {
  /** Of the slow step. */
  readonly kind: Kind;
  readonly seconds: number;
}

const STEPS = ['first', 'second', 'third'];
const [SLOW_MS, QUICK_MS] = [2, 0.1];
const { kind, seconds } = readJob<Job>();

/** `slow` is a step's name, or null for the consumer. */
async function bottleneckOf(
  slow: string | null,
  others: Kind,
  isApart: boolean,
): Promise<string | null> {
  let dataset = Dataset.counter();
  for (const name of STEPS) {
    const fn = name === slow ? FUNCTIONS[kind](SLOW_MS) : FUNCTIONS[others](QUICK_MS);
    // Left to itself, a kernel that only waits would soon be the quickest of the three.
    const limit = name === slow && kind === 'async kernel' ? { concurrency: 1 } : {};
    dataset = dataset.map(fn as (value: number) => number, { name, ...limit });
    if (isApart) dataset = dataset.prefetch(64);
  }
  const iterator = dataset.iterator();
  let [expected, end] = [0, Infinity];
  for await (const value of iterator) {
    if (value !== expected++) throw new Error(`Wrong output: ${value} came at ${expected - 1}.`);
    if (value === 0) end = performance.now() + seconds * 1000;
    if (slow === null)
      await FUNCTIONS[kind.startsWith('async') ? 'async closure' : 'closure'](SLOW_MS)(0);
    if (performance.now() > end) break;
  }
  return iterator.stats().bottleneck;
}

let [cases, right] = [0, 0];
for (const slow of [...STEPS, null]) {
  for (const others of ['closure', 'kernel'] as const) {
    for (const isApart of [false, true]) {
      const named = await bottleneckOf(slow, others, isApart);
      cases++;
      if (named === slow) right++;
      else console.error(`  ${named} was named for ${slow} among ${others}s, apart: ${isApart}`);
    }
  }
}
sendReport({ right, cases });
