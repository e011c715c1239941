import { dirname } from 'node:path';
import { checkFingerprint, fingerprintOf, type Fingerprint } from '../../checkpoint/fingerprint.ts';
import { MillraceError } from '../../errors.ts';
import type { Node } from '../../graph/operator.ts';
import type { Disk } from '../../io/writing/disk.ts';
import { otherJob } from '../../io/writing/folder.ts';
import { summarizeInputs } from '../../io/writing/inputs.ts';
import type { Manifest } from '../../io/writing/manifest.ts';
import { toSeedPair } from '../../random/seeds.ts';
import type { Course } from '../course.ts';
import { kernelName, Pass, type IteratorOptions } from '../pass.ts';
import { dropsMoveElements } from '../sharding/data-policy.ts';

/** What a manifest keeps of its job. Nothing in it differs between two runs of one program. */
export interface Job {
  readonly fingerprint: Fingerprint;
  readonly seed: string | null;
  readonly epoch: number;
  /** A digest of the input files, or null if they could not be listed. */
  readonly inputs: string | null;
  /** How the elements are divided among hosts, if they are. */
  readonly sharding?: string | undefined;
}

/** Checks the options, and runs no function of the pipeline. */
export async function describeJob(root: Node, disk: Disk, options: IteratorOptions): Promise<Job> {
  const pass = new Pass(root, options);
  try {
    await pass.prepare();
    // Other hosts' subfolders are output too.
    const output = options.shard ? dirname(disk.path) : disk.path;
    return {
      fingerprint: fingerprintOf(root, kernelName),
      seed: toSeedPair(options.seed)?.join() ?? null,
      epoch: pass.epoch,
      inputs: await summarizeInputs(root, output, options.signal ?? pass.run.signal),
      sharding: options.shard && describeSharding(pass.course, options.shard.even ?? false),
    };
  } finally {
    pass.close();
  }
}

function describeSharding({ root, shard }: Course, even: boolean): string {
  const drops = shard?.policy === 'data' && shard.count > 1 && dropsMoveElements(root, even);
  return [shard?.policy ?? 'off', even && 'even', drops && 'after ignoreErrors']
    .filter(Boolean)
    .join(', ');
}

/** Gives the job as it goes on: a seed or an epoch that is left out is the one that it began with. */
export function continueJob(
  manifest: Manifest,
  job: Job,
  { root, disk, options }: { root: Node; disk: Disk; options: IteratorOptions },
): Job {
  const { fingerprint, seed, epoch, inputs, sharding } = manifest.job as Job;
  try {
    checkFingerprint(fingerprint, root, kernelName);
  } catch (error) {
    if (!(error instanceof MillraceError)) throw error;
    throw otherJob(disk, error.message.slice(error.message.indexOf(': ') + 2), error.node);
  }
  if (job.sharding !== sharding) {
    const spell = (policy = 'none'): string => `"${policy}"`;
    throw otherJob(
      disk,
      `its sharding is ${spell(sharding)}, and this one's is ${spell(job.sharding)}.`,
    );
  }
  if (options.seed !== undefined && job.seed !== seed) {
    throw otherJob(disk, `it was written with ${seed === null ? 'no' : 'another'} seed.`);
  }
  if (options.epoch !== undefined && job.epoch !== epoch) {
    throw otherJob(disk, `its epoch is ${epoch}, and this one's is ${job.epoch}.`);
  }
  // An unfinished job's checkpoint checks the files that it needs, and lets a bad one be mended.
  if (manifest.finished && inputs !== null && job.inputs !== null && job.inputs !== inputs) {
    throw otherJob(disk, 'input files have been added, removed or changed since it was written.');
  }
  return { ...job, seed, epoch };
}
