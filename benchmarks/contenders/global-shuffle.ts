import { Dataset, readJsonLines } from 'millrace';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { nextOf } from '../harness/throughput.ts';
import { peakRss } from '../harness/usage.ts';
import type { Row } from './row-job.ts';

/** A range of this length, or a JSON Lines file of so many rows whose ids are their positions. */
export interface Job {
  readonly length: number;
  readonly file?: string;
}

const { length, file } = readJob<Job>();
const TIMED_ELEMENTS = Math.min(length, 1_000_000);
const seed = 1;

/** Each is built anew, so none has an index from another. */
const build = (): Dataset<number> =>
  file === undefined
    ? Dataset.range(length).globalShuffle({ seed })
    : readJsonLines<Row>(file)
        .globalShuffle({ seed })
        .map(({ id }) => id);

async function first(dataset: Dataset<number>, restore?: Uint8Array) {
  const start = performance.now();
  const iterator = dataset.iterator({ restore });
  const element = await nextOf(iterator);
  return { iterator, element, ms: performance.now() - start };
}

async function readOn(): Promise<Report> {
  const { iterator, element, ms } = await first(build());
  const ids = new Float64Array(TIMED_ELEMENTS).fill(element);
  const start = performance.now();
  for (let i = 1; i < ids.length; i++) ids[i] = await nextOf(iterator);
  const rate = (1000 * ids.length) / (performance.now() - start);
  await iterator.return();
  const repeats = ids.sort().filter((id, i) => id === ids[i - 1] || !(id < length)).length;
  return { firstMs: ms, rate, repeats };
}

async function restoreLate(): Promise<Report> {
  const late = (): Dataset<number> => build().skip(Math.floor(0.99 * length));
  const { iterator } = await first(late());
  const saved = iterator.save();
  const expected = await nextOf(iterator);
  await iterator.return();
  const restored = await first(late(), saved);
  await restored.iterator.return();
  return {
    restoreMs: restored.ms,
    bytes: saved.length,
    wrong: Number(restored.element !== expected),
  };
}

sendReport({ ...(await readOn()), ...(await restoreLate()), peakRss: peakRss() });
