import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { Dataset, type Tensor } from 'millrace';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { median } from '../harness/statistics.ts';
import { nextOf } from '../harness/throughput.ts';
import { BATCH_SIZE, JPEGS } from './photo-job.ts';
import { load } from './photo-kernel.ts';

export interface Job {
  readonly action: 'save' | 'restore';
  readonly folder: string;
  readonly file: string;
}

const HEAD_BATCHES = 10;
/** More photos than the shuffle buffer holds. */
const TAIL_BATCHES = 40;

const { action, folder, file } = readJob<Job>();
const batches = Dataset.listFiles(JPEGS, { cwd: folder })
  .shuffle(10_000, { seed: 1 })
  .repeat()
  .map(load)
  .shuffle(1000, { seed: 2 })
  .batch(BATCH_SIZE)
  .take(HEAD_BATCHES + TAIL_BATCHES);

function addToChecksum(
  checksum: number,
  { path, image }: { path: Tensor<'string'>; image: Tensor<'float32'> },
): number {
  return crc32(image.data, crc32(path.data.join('\n'), checksum));
}

async function save(): Promise<Report> {
  const iterator = batches.iterator();
  const times: number[] = [];
  const timedSave = (): Uint8Array => {
    const start = performance.now();
    const bytes = iterator.save();
    times.push(performance.now() - start);
    return bytes;
  };
  for (let batch = 0; batch < HEAD_BATCHES; batch++) await nextOf(iterator);
  // Buffers fill up, as they do behind a training step. The peers get the same pause.
  await setTimeout(300);
  const saved = timedSave();
  writeFileSync(file, saved);

  let [tail, bytes] = [0, saved.length];
  for await (const batch of iterator) {
    tail = addToChecksum(tail, batch);
    bytes = Math.max(bytes, timedSave().length);
  }
  return { bytes, firstSaveMs: times[0], saveMs: median(times.slice(1)), tail };
}

async function restore(): Promise<Report> {
  const start = performance.now();
  const iterator = batches.iterator({ restore: readFileSync(file) });
  const first = await nextOf(iterator);
  const restoreMs = performance.now() - start;
  let tail = addToChecksum(0, first);
  for await (const batch of iterator) tail = addToChecksum(tail, batch);
  return { restoreMs, tail };
}

sendReport(await (action === 'save' ? save() : restore()));
