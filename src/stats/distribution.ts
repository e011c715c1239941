import type { Histogram } from './types.ts';

/** Values with their weights, in a form that can be sent to another thread or machine. */
export type Weighted = readonly (readonly [value: number, weight: number])[];

/** The values in one bucket differ by under 4%. */
const BUCKETS_PER_DOUBLING = 18;

interface Bucket {
  weight: number;
  sum: number;
  min: number;
  max: number;
}

/** Weighted values that are not negative, in memory that grows only with the logarithm of their range. */
export class Distribution {
  count = 0;
  sum = 0;
  readonly #buckets = new Map<number, Bucket>();
  /** Runs of one value are common, and need no search. */
  #latest: { readonly value: number; readonly bucket: Bucket } | undefined;

  add(value: number, weight = 1): void {
    if (weight === 0) return;
    const bucket = value === this.#latest?.value ? this.#latest.bucket : this.#bucketFor(value);
    bucket.weight += weight;
    bucket.sum += value * weight;
    this.count += weight;
    this.sum += value * weight;
  }

  addAll(values: Weighted): void {
    for (const [value, weight] of values) this.add(value, weight);
  }

  /** Adding these to another gives that the same count, sum and extremes. */
  toData(): Weighted {
    return [...this.#buckets.values()].flatMap(toWeighted);
  }

  clear(): void {
    this.#buckets.clear();
    this.#latest = undefined;
    this.count = this.sum = 0;
  }

  toHistogram(): Histogram {
    const { count, sum } = this;
    const buckets = [...this.#buckets.values()].sort((a, b) => a.min - b.min);
    const quantile = (part: number): number => {
      let below = 0;
      const bucket = buckets.find(({ weight }) => (below += weight) >= count * part);
      return bucket === undefined ? 0 : meanOf(bucket);
    };
    const [min, max] = [buckets[0]?.min ?? 0, buckets.at(-1)?.max ?? 0];
    return { count, sum, min, max, p50: quantile(0.5), p90: quantile(0.9), p99: quantile(0.99) };
  }

  #bucketFor(value: number): Bucket {
    const key = Math.floor(Math.log2(value) * BUCKETS_PER_DOUBLING);
    const bucket = this.#buckets.get(key) ?? { weight: 0, sum: 0, min: value, max: value };
    if (bucket.weight === 0) this.#buckets.set(key, bucket);
    bucket.min = Math.min(bucket.min, value);
    bucket.max = Math.max(bucket.max, value);
    this.#latest = { value, bucket };
    return bucket;
  }
}

/** Rounding must not take it outside the bucket. */
const meanOf = ({ weight, sum, min, max }: Bucket): number =>
  Math.max(min, Math.min(max, sum / weight));

function toWeighted(bucket: Bucket): Weighted {
  const { weight, sum, min, max } = bucket;
  if (min === max) return [[min, weight]];
  const between = meanOf({ weight: weight - 2, sum: sum - min - max, min, max });
  const extremes = [[min, 1] as const, [max, 1] as const];
  return weight > 2 ? [...extremes, [between, weight - 2]] : extremes;
}
