import { median } from '../../benchmarks/harness/statistics.ts';

export type Sample = Readonly<Record<'rss' | 'threads' | 'descriptors', number>>;

/** The most that each may come to with no leak. */
const LIMITS: Record<keyof Sample, (early: number) => number> = {
  // The allocator and the collector move it by about this much.
  rss: (early) => 1.15 * early,
  threads: (early) => early,
  // Each of the two pool threads keeps a spare one from its first socket on.
  descriptors: (early) => early + 2,
};

export interface Trend {
  readonly name: keyof Sample;
  readonly early: number;
  readonly late: number;
  /** False also for what could not be measured. */
  readonly isFlat: boolean;
}

/** Compares the last quarter of a run with its second, by when all has warmed up. */
export function trendsOf(samples: readonly Sample[]): Trend[] {
  const quarter = samples.length / 4;
  return (Object.keys(LIMITS) as (keyof Sample)[]).map((name) => {
    const values = samples.map((sample) => sample[name]);
    const [early, late] = [1, 3].map((i) => median(values.slice(i * quarter, (i + 1) * quarter)));
    return { name, early, late, isFlat: late <= LIMITS[name](early) };
  });
}
