import { fingerprintOf } from '../../checkpoint/fingerprint.ts';
import { digest } from '../../digest.ts';
import { kernelName } from '../../engine/pass.ts';
import { continueJob, type Job } from '../../engine/writing/job.ts';
import { show } from '../../errors.ts';
import type { Node } from '../../graph/operator.ts';
import type { Disk } from '../../io/writing/disk.ts';
import { otherJob } from '../../io/writing/folder.ts';
import { summarizeInputs } from '../../io/writing/inputs.ts';
import type { Finished } from '../../io/writing/manifest.ts';
import { FORMATS } from '../../io/written/formats.ts';
import { drawKey, toSeedPair } from '../../random/seeds.ts';
import { serialize } from '../../serialization/index.ts';
import type { Writing } from './options.ts';
import type { JobRecord } from './site.ts';

const DISTRIBUTED = 'distributed';

export interface DistributedJob extends Job {
  /** The seed that the workers use: the one that was given, or else one that was drawn. */
  readonly draws: string;
  /** The identity of the plan whose splits the shards are. */
  readonly plan?: string;
}

/** What is to be written, where and how. */
export interface Commission {
  readonly root: Node;
  readonly disk: Disk;
  readonly checked: Writing;
}

/** What a folder keeps, to tell whether a later call is for the same job. */
export async function recordOf({ root, disk, checked }: Commission): Promise<JobRecord> {
  const { format, compression, seed, epoch = 0, splitSize, shardSize, signal } = checked;
  // That finds the kernels' names, which the fingerprint then has.
  serialize(root, { kernelRoot: checked.kernelRoot });
  const given = toSeedPair(seed)?.join();
  const job: DistributedJob = {
    fingerprint: fingerprintOf(root, kernelName),
    seed: given ?? null,
    draws: given ?? `0,${drawKey()}`,
    epoch,
    inputs: await summarizeInputs(root, disk.path, signal),
    sharding: `${DISTRIBUTED}, ${digest([splitSize, shardSize])}`,
  };
  const byDefault = FORMATS[format].writing.compressions ? 'default' : 'none';
  return { format, compression: compression ?? byDefault, job };
}

export function checkSameJob(
  found: JobRecord,
  wanted: JobRecord,
  { root, disk, checked }: Commission,
): void {
  for (const key of ['format', 'compression'] as const) {
    if (found[key] === wanted[key]) continue;
    throw otherJob(
      disk,
      `its ${key} is ${show(found[key])}, and this one's is ${show(wanted[key])}.`,
    );
  }
  const [{ sharding }, own] = [found.job as Job, wanted.job as Job];
  if (sharding?.startsWith(DISTRIBUTED) && sharding !== own.sharding) {
    throw otherJob(disk, 'it has another splitSize or shardSize.');
  }
  const options = { seed: checked.seed, epoch: checked.epoch };
  // As if it were finished: no checkpoint stands between the shards that are done and their input.
  continueJob({ ...found, finished: true } as Finished, own, { root, disk, options });
}
