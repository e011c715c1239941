export function median(values: readonly number[]): number {
  const sorted = values.toSorted((first, second) => first - second);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The medians of a series' second and last quarters. The first quarter is its warm-up. */
export function earlyAndLate(samples: readonly number[]): [early: number, late: number] {
  const quarter = Math.floor(samples.length / 4);
  return [median(samples.slice(quarter, 2 * quarter)), median(samples.slice(-quarter))];
}
