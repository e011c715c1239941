import type { Measured } from './measure.ts';
import type { Sample } from './sampler.ts';

/** The means over a stretch of a run. */
export interface Period {
  readonly fromMs: number;
  readonly toMs: number;
  /** Elements a second. */
  readonly rate: number;
  readonly busyThreads: number;
  readonly heldBytes: number;
  readonly fills: readonly (number | undefined)[];
}

const MOST_PERIODS = 60;
const LEAST_PERIODS = 8;
/** With fewer, a chart would show how elements happen to fall into periods, and not the pace. */
const ELEMENTS_PER_PERIOD = 6;

/** Periods that are long enough to show a rate. */
export function pacedPeriodsOf(measured: Measured): Period[] {
  const count = Math.max(LEAST_PERIODS, measured.elements / ELEMENTS_PER_PERIOD);
  return periodsOf(measured, Math.min(count, MOST_PERIODS));
}

export function periodsOf({ samples, stats }: Measured, count = MOST_PERIODS): Period[] {
  const length = stats.elapsedMs / count;
  const periods: Period[] = [];
  let from = 0;
  for (const [to, { atMs }] of samples.entries()) {
    const span = atMs - samples[from].atMs;
    // A sliver at the end joins the period before it.
    const isDue = span >= length && stats.elapsedMs - atMs >= length / 2;
    if (span <= 0 || !(isDue || to === samples.length - 1)) continue;
    periods.push(periodOf(samples[from], samples.slice(from + 1, to + 1), stats.threads.allowed));
    from = to;
  }
  return periods;
}

function meanOf(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length === 0 ? undefined : known.reduce((sum, value) => sum + value) / known.length;
}

function periodOf(before: Sample, within: readonly Sample[], threads: number): Period {
  const last = within.at(-1)!;
  const span = last.atMs - before.atMs;
  return {
    fromMs: before.atMs,
    toMs: last.atMs,
    rate: (1000 * (last.elements - before.elements)) / span,
    busyThreads: Math.min(threads, (last.busyMs - before.busyMs) / span),
    heldBytes: meanOf(within.map(({ heldBytes }) => heldBytes))!,
    fills: last.fills.map((_, node) => meanOf(within.map(({ fills }) => fills[node]))),
  };
}
