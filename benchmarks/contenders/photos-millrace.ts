import { Dataset } from 'millrace';
import { callOptions, prefetched } from '../harness/hand.ts';
import { readJob, sendReport } from '../harness/job.ts';
import { measureThroughput, nextOf } from '../harness/throughput.ts';
import { BATCH_SIZE, IMAGE_VALUES, JPEGS, summarizeImages, type PhotoJob } from './photo-job.ts';
import { load, loadAndDrop } from './photo-kernel.ts';

export type Job = PhotoJob<'plain' | 'release' | 'shared' | 'decoding'>;

const { folder, variant, seconds, checkCount } = readJob<Job>();

async function* batchesOf(paths: Dataset<string>, epochs?: number): AsyncGenerator<Float32Array> {
  const images = paths.shuffle(10_000, { seed: 1 }).repeat(epochs).map(load, callOptions);
  const batches = prefetched(images.batch(BATCH_SIZE));
  const iterator = batches.iterator(variant === 'shared' ? { output: 'shared' } : {});
  for await (const batch of iterator) {
    yield batch.image.data;
    if (variant === 'release') iterator.release(batch);
  }
}

const files = Dataset.listFiles(JPEGS, { cwd: folder });
const endless = batchesOf(files);
const step = async (): Promise<number> => (await nextOf(endless)).length / IMAGE_VALUES;
const decoded = files.repeat().map(loadAndDrop)[Symbol.asyncIterator]();
const figures = await measureThroughput(
  variant === 'decoding' ? () => nextOf(decoded) : step,
  seconds,
);
await decoded.return();
await endless.return(undefined);
sendReport({ ...figures, ...(await summarizeImages(batchesOf(files.take(checkCount), 1))) });
