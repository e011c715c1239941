import type { Dataset } from '../dataset.ts';
import { isEndless } from '../engine/count.ts';
import { encoderFor } from '../engine/writing/encode.ts';
import { invalidArgument } from '../errors.ts';
import { checkDataset } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { diskFor } from '../io/writing/disk-for.ts';
import { diskError, type Disk } from '../io/writing/disk.ts';
import { otherJob } from '../io/writing/folder.ts';
import { readManifest, type Finished, type Manifest } from '../io/writing/manifest.ts';
import { checkSizes } from '../io/writing/survey.ts';
import type { WriteResult } from '../write.ts';
import { termsFor } from './options.ts';
import { checkPipeline, keysFrom, packPlan, type PackedPlan } from './plan.ts';
import type { DistributeWriteOptions } from './types.ts';
import { checkSameJob, recordOf, type Commission, type DistributedJob } from './writing/job.ts';
import { checkWriting, type Writing } from './writing/options.ts';
import type { Receipt } from './writing/receipts.ts';
import { Site, type JobRecord } from './writing/site.ts';
import { submit } from './writing/submission.ts';

/**
 * Has the workers of a broker write a pipeline to a folder that they all can reach, each element
 * exactly once. Run again, it resumes from what the folder holds.
 */
export async function distributeWrite(
  dataset: Dataset<unknown>,
  directory: string | URL,
  options: DistributeWriteOptions,
): Promise<WriteResult> {
  const root = checkDataset(dataset, "distributeWrite's first argument");
  const checked = checkWriting(options);
  const disk = diskFor(directory);
  if (isEndless(root) || checkPipeline(root, checked).count === Infinity) {
    throw invalidArgument(`Cannot write ${root.name}: it has no end. Give it one with take().`);
  }
  try {
    const { elements, shards } = await complete(root, disk, checked);
    return { elements, shards: shards.length };
  } catch (error) {
    checked.signal.throwIfAborted();
    throw error;
  }
}

interface Task extends Commission {
  readonly site: Site;
}

const onDisk = <T>(disk: Disk, work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => Promise.reject(diskError(error, disk)));

async function complete(root: Node, disk: Disk, checked: Writing): Promise<Finished> {
  const { format, compression } = checked;
  const site = new Site(disk, encoderFor({ format, compression, spec: root.spec }).extension);
  const task = { root, disk, checked, site };
  const wanted = await recordOf(task);
  const read = (): Promise<Manifest | undefined> => onDisk(disk, readManifest(disk));
  if ((await read()) === undefined) {
    await carryOut(wanted, task).catch(async (error: unknown) => {
      // Another submission of the job may have finished it, and tidied away what this one needed.
      if ((await read().catch(() => undefined)) === undefined) throw error;
    });
  }
  const manifest = (await read()) as Finished;
  checkSameJob(manifest, wanted, task);
  await onDisk(disk, checkSizes(disk, manifest.shards));
  await onDisk(disk, site.tidy(manifest));
  return manifest;
}

async function carryOut(wanted: JobRecord, task: Task): Promise<void> {
  const { root, disk, checked, site } = task;
  const planFor = ({ draws }: DistributedJob): Promise<PackedPlan> => {
    const [first, second] = draws.split(',').map(BigInt);
    return packPlan(root, { ...checked, keys: keysFrom(root, [first, second]) });
  };
  const own = wanted.job as DistributedJob;
  // First, so that what cannot be planned leaves no folder behind.
  const plan = await planFor(own);
  const record = await onDisk(
    disk,
    site.claim({ ...wanted, job: { ...own, plan: plan.identity } }),
  );
  const job = record.job as DistributedJob;
  checkSameJob(record, wanted, task);
  if ((job.plan ?? plan.identity) !== plan.identity)
    throw otherJob(disk, 'it had other kernels or input files.');
  await onDisk(disk, site.survey());
  await fill(job.draws === own.draws ? plan : await planFor(job), job.epoch, task);
  await onDisk(disk, site.finish(record));
}

async function fill(
  plan: PackedPlan,
  epoch: number,
  { root, disk, checked, site }: Task,
): Promise<void> {
  const { format, compression, lanes, onProgress, signal } = checked;
  const destination = { path: disk.path, format, compression };
  const isCounted = root.cardinality !== 'unknown' && !plan.splits.areRegrouped;
  const total = isCounted ? root.cardinality : undefined;
  const sums = { elements: 0, shards: 0, bytes: 0, rejects: 0 };
  const count = ({ elements, bytes, rejects }: Receipt): void => {
    sums.elements += elements;
    sums.shards += Math.sign(elements);
    sums.bytes += bytes;
    sums.rejects += rejects;
  };
  site.done.forEach(count);
  await submit({
    terms: termsFor(checked, plan, destination),
    order: { kind: 'write', epoch, destination },
    lanes,
    isDone: (split) => site.done.has(split),
    onReceipt(receipt) {
      site.done.set(receipt.split, receipt);
      count(receipt);
      return onProgress?.({ ...sums, total });
    },
    signal,
  });
}
