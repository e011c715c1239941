import type { Report } from '../harness/job.ts';
import { measureThroughput, nextOf } from '../harness/throughput.ts';
import { peakRss } from '../harness/usage.ts';

/** An endless stream timed for some seconds, or whole passes timed from their start. */
export type Extent = { readonly seconds: number } | { readonly passes: number };

export type FileJob<Variant> = Extent & {
  readonly files: readonly string[];
  readonly variant: Variant;
};

interface Pipeline<Batch> {
  /** Repeats for ever if `passes` is left out. */
  open(passes?: number): AsyncIterable<Batch>;
  sizeOf(batch: Batch): number;
  /** A batch's share of the check values. */
  tally(batch: Batch): Report;
}

export async function runFileJob<Batch>(job: Extent, pipeline: Pipeline<Batch>): Promise<Report> {
  if ('passes' in job) {
    const start = performance.now();
    const sums = await summarize(pipeline, job.passes);
    return { ...sums, rate: (1000 * sums.count) / (performance.now() - start), peakRss: peakRss() };
  }
  const endless = pipeline.open()[Symbol.asyncIterator]();
  const step = async (): Promise<number> => pipeline.sizeOf(await nextOf(endless));
  const figures = await measureThroughput(step, job.seconds);
  await endless.return?.();
  return { ...figures, ...(await summarize(pipeline, 1)) };
}

async function summarize<Batch>(pipeline: Pipeline<Batch>, passes: number): Promise<Report> {
  const sums: Record<string, number> = { count: 0 };
  for await (const batch of pipeline.open(passes)) {
    sums.count += pipeline.sizeOf(batch);
    for (const [key, value] of Object.entries(pipeline.tally(batch))) {
      sums[key] = (sums[key] ?? 0) + value;
    }
  }
  return sums;
}

export function sumOf(values: ArrayLike<number | bigint>): number {
  let sum = 0;
  for (let index = 0; index < values.length; index++) sum += Number(values[index]);
  return sum;
}

export function totalLength(values: readonly { readonly length: number }[]): number {
  return values.reduce((total, { length }) => total + length, 0);
}
