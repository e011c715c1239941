import { CheckpointStore, Dataset } from 'millrace';
import { load } from './load.ts';
import type { Options } from './options.ts';
import { Progress } from './progress.ts';

export type Outcome = 'finished' | 'finishedBefore' | 'noPhotos' | 'noGoodPhotos';

/** Turns a folder of photos into batches, and carries on from wherever the last run ended. */
export async function runJob(options: Options, signal: AbortSignal): Promise<Outcome> {
  // As `cwd`, the folder's name is never read as a pattern.
  const files = Dataset.listFiles('**/*.[jJ][pP]{,[eE]}[gG]', {
    cwd: options.folder,
    allowEmpty: true,
  });
  const total = await files.count({ signal });
  if (total === 0) return 'noPhotos';

  const progress = new Progress(total);
  const batches = files
    .shuffle(100_000, { seed: 1 })
    .map(load)
    .ignoreErrors({ onError: (error) => progress.skip(error) })
    .batch(32);

  const store = new CheckpointStore(options.checkpoints);
  const iterator = batches.iterator({ restore: await store.latest(), signal });
  const start = iterator.position;
  if (start > 0) console.log(`Found a checkpoint after batch ${start}.`);

  try {
    for await (const batch of iterator) {
      // Your training step goes here. `batch.image` is a float32 tensor of shape [32, 224, 224, 3].
      progress.show(iterator.position, batch);
      // Saving after the step means that a kill may repeat the batch in hand, but cannot lose it.
      await store.save(iterator.save());
    }
  } finally {
    progress.end();
  }

  if (iterator.position > start) return 'finished';
  return start > 0 ? 'finishedBefore' : 'noGoodPhotos';
}
