import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import sharp from 'sharp';
import { readJob, sendReport } from '../harness/job.ts';
import { measureThroughput, nextOf } from '../harness/throughput.ts';
import {
  BATCH_SIZE,
  IMAGE_VALUES,
  MEAN,
  SIDE,
  STD,
  summarizeImages,
  type PhotoJob,
} from './photo-job.ts';

export type Job = PhotoJob<'defaults' | 'tuned'>;

const { list, variant, seconds, checkCount } = readJob<Job>();
const paths: string[] = JSON.parse(readFileSync(list, 'utf8'));
const isTuned = variant === 'tuned';
if (isTuned) {
  sharp.cache(false);
  sharp.concurrency(1);
}

async function loadInto(values: Float32Array, path: string): Promise<void> {
  const pixels = await sharp(path, isTuned ? { ignoreIcc: true } : {})
    .resize(SIDE, SIDE, isTuned ? { kernel: 'linear' } : {})
    .flop(Math.random() < 0.5)
    .raw()
    .toBuffer();
  for (let channel = 0; channel < 3; channel++) {
    const [mean, scale] = [MEAN[channel], 1 / STD[channel]];
    for (let index = channel; index < IMAGE_VALUES; index += 3) {
      values[index] = (pixels[index] - mean) * scale;
    }
  }
}

async function loadBatch(members: readonly string[]): Promise<Float32Array> {
  const batch = new Float32Array(members.length * IMAGE_VALUES);
  await Promise.all(members.map((path, row) => loadInto(batch.subarray(row * IMAGE_VALUES), path)));
  return batch;
}

/** Two batches are in flight, so that no core idles at the end of one. */
async function* batchesOf(
  count: number,
  pathAt: (index: number) => string,
): AsyncGenerator<Float32Array> {
  const pending: Promise<Float32Array>[] = [];
  for (let start = 0; start < count; start += BATCH_SIZE) {
    const length = Math.min(BATCH_SIZE, count - start);
    pending.push(loadBatch(Array.from({ length }, (_, row) => pathAt(start + row))));
    if (pending.length === 2) yield pending.shift()!;
  }
  yield* pending;
}

const endless = batchesOf(Infinity, () => paths[randomInt(paths.length)]);
const step = async (): Promise<number> => (await nextOf(endless)).length / IMAGE_VALUES;
const figures = await measureThroughput(step, seconds);
const summary = await summarizeImages(batchesOf(checkCount, (index) => paths[index]));
sendReport({ ...figures, ...summary });
