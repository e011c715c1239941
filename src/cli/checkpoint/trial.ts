import { checkFingerprint } from '../../checkpoint/fingerprint.ts';
import type { Dataset } from '../../dataset.ts';
import type { Job } from '../../engine/writing/job.ts';
import { MillraceError } from '../../errors.ts';
import { nodeOf } from '../../graph/node.ts';
import type { Finding, Found } from './find.ts';

export interface Trial {
  readonly fits: boolean;
  /** Whether there is an element after the checkpoint. */
  readonly hasMore?: boolean;
  readonly error?: MillraceError;
}

/** Restores for real: only reading shows whether the files are still those that were being read. */
export async function tryOn(
  dataset: Dataset<unknown>,
  { manifest }: Finding,
  found: Found | undefined,
): Promise<Trial> {
  try {
    if (manifest?.finished) {
      checkFingerprint((manifest.job as Job).fingerprint, nodeOf(dataset)!, () => undefined);
      return { fits: true, hasMore: false };
    }
    if (found?.contents === undefined) {
      throw new MillraceError('ERR_NOT_FOUND', 'There is no sound checkpoint of an iterator.');
    }
    const shard = found.contents.shard ?? undefined;
    await using iterator = dataset.iterator({ restore: found.bytes, shard });
    return { fits: true, hasMore: !(await iterator.next()).done };
  } catch (error) {
    if (error instanceof MillraceError) return { fits: false, error };
    throw error;
  }
}
