import { readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { Dataset } from 'millrace';
import { readJob, sendReport } from '../harness/job.ts';
import { nextOf } from '../harness/throughput.ts';
import { costly } from './costly-kernel.ts';

export interface Job {
  readonly action: 'save' | 'restore';
  readonly element: number;
  readonly file: string;
}

const BATCH_SIZE = 32;
const { action, element, file } = readJob<Job>();
const batches = Dataset.range(100_000_000).map(costly).shuffle(1000, { seed: 1 }).batch(BATCH_SIZE);

const restore = action === 'restore' ? readFileSync(file) : undefined;
const start = performance.now();
const iterator = batches.iterator({ restore });
if (action === 'save') {
  while (iterator.position * BATCH_SIZE < element) await nextOf(iterator);
  writeFileSync(file, iterator.save());
}
const { data } = await nextOf(iterator);
const restoreMs = performance.now() - start;
await iterator.return();
sendReport({ restoreMs, bytes: readFileSync(file).length, batch: crc32(data) });
