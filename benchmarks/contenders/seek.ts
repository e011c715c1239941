import { readFileSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { readJsonLines } from 'millrace';
import { readJob, sendReport, type Report } from '../harness/job.ts';
import { nextOf } from '../harness/throughput.ts';
import { bytesRead } from '../harness/usage.ts';

export interface Job {
  readonly action: 'save' | 'restore';
  readonly file: string;
  readonly element: number;
  readonly checkpoint: string;
}

const { action, file, element, checkpoint } = readJob<Job>();
const rows = readJsonLines(file);

async function save(): Promise<Report> {
  const iterator = rows.iterator();
  while (iterator.position < element) await nextOf(iterator);
  writeFileSync(checkpoint, iterator.save());
  await iterator.return();
  return {};
}

/** The file was written by `JSON.stringify`, so the rows must give its last bytes again. */
async function restore(saved: Uint8Array): Promise<Report> {
  const [start, before] = [performance.now(), bytesRead()];
  const iterator = rows.iterator({ restore: saved });
  const first = await nextOf(iterator);
  const [restoreMs, firstBytes] = [performance.now() - start, bytesRead() - before];
  let tail = crc32(`${JSON.stringify(first)}\n`);
  for await (const row of iterator) tail = crc32(`${JSON.stringify(row)}\n`, tail);
  return { restoreMs, firstBytes, allBytes: bytesRead() - before, bytes: saved.length, tail };
}

sendReport(await (action === 'save' ? save() : restore(readFileSync(checkpoint))));
