import type { DatasetIterator } from '../../engine/iterator.ts';
import { ON_OPEN, type WriteProgress } from '../../write.ts';
import type { Job, Outcome } from './job.ts';

/** The folder keeps the job's place, together with each shard. */
export async function write(job: Job, output: string): Promise<Outcome> {
  const { dataset, options, signal, progress } = job;
  const { format, shardSize, compression } = job.flags;
  let opened: DatasetIterator<unknown> | undefined;
  let latest: WriteProgress | undefined;
  try {
    const result = await dataset.write(output, {
      ...options,
      signal,
      format,
      shardSize,
      compression,
      onProgress: (report) => (latest = report),
      [ON_OPEN]: (iterator) => progress.watch((opened = iterator)),
    });
    const status = latest === undefined ? 'already finished' : 'finished';
    return { status, ...result, rejects: latest?.rejects, output };
  } catch (thrown) {
    if (!signal.aborted || thrown !== signal.reason) throw thrown;
    return { status: 'interrupted', elements: opened?.position ?? 0, output };
  }
}
