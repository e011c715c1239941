import { fingerprintOf } from '../checkpoint/fingerprint.ts';
import type { Dataset } from '../dataset.ts';
import { digest } from '../digest.ts';
import { isEndless } from '../engine/count.ts';
import { kernelName } from '../engine/pass.ts';
import { encoderFor } from '../engine/writing/encode.ts';
import { continueJob, type Job } from '../engine/writing/job.ts';
import { invalidArgument, show } from '../errors.ts';
import { checkFunction } from '../graph/call.ts';
import { checkDataset } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { checkOptionNames, integer, oneOf } from '../graph/params.ts';
import { COMPRESSIONS } from '../io/compression.ts';
import { diskFor } from '../io/writing/disk-for.ts';
import { diskError, type Disk } from '../io/writing/disk.ts';
import { otherJob } from '../io/writing/folder.ts';
import { summarizeInputs } from '../io/writing/inputs.ts';
import { readManifest, type Finished, type Manifest } from '../io/writing/manifest.ts';
import { checkSizes } from '../io/writing/survey.ts';
import { FORMAT_NAMES, FORMATS } from '../io/written/formats.ts';
import { drawKey, toSeedPair } from '../random/seeds.ts';
import { serialize } from '../serialization/index.ts';
import type { WriteResult } from '../write.ts';
import { checkIsOptions, checkService, SERVICE_OPTIONS, termsFor } from './options.ts';
import { checkPipeline, keysFrom, packPlan, type PackedPlan } from './plan.ts';
import type { DistributeWriteOptions } from './types.ts';
import type { Receipt } from './writing/receipts.ts';
import { Site, type JobRecord } from './writing/site.ts';
import { submit } from './writing/submission.ts';

const DISTRIBUTED = 'distributed';
const OWN_OPTIONS = ['format', 'compression', 'shardSize', 'epoch', 'onProgress', 'signal'];

interface DistributedJob extends Job {
  /** The seed that the workers use: the one that was given, or else one that was drawn. */
  readonly draws: string;
  /** The identity of the plan whose splits the shards are. */
  readonly plan?: string;
}

function checkOptions(options: DistributeWriteOptions) {
  checkIsOptions(options);
  checkOptionNames(options, [...SERVICE_OPTIONS, ...OWN_OPTIONS]);
  const { format = 'msgpack', compression, shardSize, epoch, onProgress } = options;
  const { signal = new AbortController().signal } = options;
  const { compressions = COMPRESSIONS } = FORMATS[oneOf('format', format, FORMAT_NAMES)].writing;
  if (typeof signal?.addEventListener !== 'function') {
    throw invalidArgument(`signal must be an AbortSignal, but got ${show(signal)}.`);
  }
  if (compression !== undefined) oneOf(`compression for ${format}`, compression, compressions);
  if (shardSize !== undefined) integer('shardSize', shardSize, 1);
  if (epoch !== undefined) integer('epoch', epoch, 0);
  if (onProgress !== undefined) checkFunction(onProgress, 'onProgress');
  return { ...checkService(options), format, compression, shardSize, epoch, onProgress, signal };
}

type Checked = ReturnType<typeof checkOptions>;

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
  const checked = checkOptions(options);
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

interface Task {
  readonly root: Node;
  readonly disk: Disk;
  readonly checked: Checked;
  readonly site: Site;
}

const onDisk = <T>(disk: Disk, work: Promise<T>): Promise<T> =>
  work.catch((error: unknown) => Promise.reject(diskError(error, disk)));

async function complete(root: Node, disk: Disk, checked: Checked): Promise<Finished> {
  const site = new Site(disk, encoderFor({ ...checked, spec: root.spec }).extension);
  const task = { root, disk, checked, site };
  const wanted = await describe(task);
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

async function describe({ root, disk, checked }: Task): Promise<JobRecord> {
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

function checkSameJob(found: JobRecord, wanted: JobRecord, { root, disk, checked }: Task): void {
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
