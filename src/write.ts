import { isEndless } from './engine/count.ts';
import type { Course } from './engine/course.ts';
import { countPass } from './engine/epochs.ts';
import { PassIterator, type DatasetIterator } from './engine/iterator.ts';
import { Pass, type IteratorOptions } from './engine/pass.ts';
import { checkSharding } from './engine/sharding/options.ts';
import { encoderFor } from './engine/writing/encode.ts';
import { continueJob, describeJob, type Job } from './engine/writing/job.ts';
import { Transfer } from './engine/writing/transfer.ts';
import { invalidArgument } from './errors.ts';
import { checkFunction } from './graph/call.ts';
import type { Node } from './graph/operator.ts';
import { checkOptionNames, integer, oneOf } from './graph/params.ts';
import { COMPRESSIONS, type Compression } from './io/compression.ts';
import { writableFolder } from './io/locations.ts';
import { diskFor } from './io/writing/disk-for.ts';
import type { Disk } from './io/writing/disk.ts';
import { ShardFolder } from './io/writing/folder.ts';
import { claimHostFolder } from './io/writing/host-folders.ts';
import type { Finished } from './io/writing/manifest.ts';
import { FORMAT_NAMES, FORMATS, type WriteFormat } from './io/written/formats.ts';

/** @internal The option by which the command watches a job. Any copy of this package knows it. */
export const ON_OPEN = Symbol.for('millrace.write.onOpen');

export interface WriteOptions extends Omit<IteratorOptions, 'restore' | 'output'> {
  /** Defaults to 'msgpack', which keeps any element as it is. */
  readonly format?: WriteFormat | undefined;
  /** The elements in each shard but the last. Defaults to 10,000. */
  readonly shardSize?: number | undefined;
  readonly compression?: Compression | undefined;
  /** Called after each commit, and a few times a second in between. A promise from it is waited for. */
  readonly onProgress?: ((progress: WriteProgress) => unknown) | undefined;
  /** @internal */
  readonly [ON_OPEN]?: (iterator: DatasetIterator<unknown>) => void;
}

/** Each count includes the earlier runs of the job. */
export interface WriteProgress {
  /** Those that the pipeline has given, committed or not. */
  readonly elements: number;
  /** Those that are committed. */
  readonly shards: number;
  readonly bytes: number;
  readonly rejects: number;
  /** How many elements this host has to write, if that is known. */
  readonly total: number | undefined;
}

export interface WriteResult {
  readonly elements: number;
  readonly shards: number;
}

const OWN_OPTIONS = ['format', 'shardSize', 'compression', 'onProgress'];
const PASS_OPTIONS = ['seed', 'epoch', 'threads', 'memoryBudget', 'signal', 'shard'];
const DEFAULT_SHARD_SIZE = 10_000;

function checkOptions(options: WriteOptions) {
  checkOptionNames(options, [...OWN_OPTIONS, ...PASS_OPTIONS]);
  const { format = 'msgpack', shardSize = DEFAULT_SHARD_SIZE, compression, onProgress } = options;
  const { seed, epoch, threads, memoryBudget, signal } = options;
  const { compressions = COMPRESSIONS } = FORMATS[oneOf('format', format, FORMAT_NAMES)].writing;
  return {
    format,
    shardSize: integer('shardSize', shardSize, 1),
    compression:
      compression === undefined
        ? undefined
        : oneOf(`compression for ${format}`, compression, compressions),
    onProgress: onProgress === undefined ? undefined : checkFunction(onProgress, 'onProgress'),
    onOpen: options[ON_OPEN],
    pass: { seed, epoch, threads, memoryBudget, signal, shard: checkSharding(options.shard) },
  };
}

type Checked = ReturnType<typeof checkOptions>;

export async function write(
  root: Node,
  directory: string | URL,
  options: WriteOptions,
): Promise<WriteResult> {
  const path = writableFolder(directory);
  const { shard } = checkOptions(options).pass;
  const disk = diskFor(shard ? await claimHostFolder(path, shard) : path);
  try {
    return await writeTo(root, disk, options);
  } catch (error) {
    await disk.withdraw();
    throw error;
  }
}

/** Writes a dataset to a folder, or the rest of it if an earlier run has begun to. */
export async function writeTo(root: Node, disk: Disk, given: WriteOptions): Promise<WriteResult> {
  const checked = checkOptions(given);
  const { format, shardSize, compression, pass: options } = checked;
  if (isEndless(root)) {
    throw invalidArgument(`Cannot write ${root.name}: it has no end. Give it one with take().`);
  }
  let job = await describeJob(root, disk, options);
  options.signal?.throwIfAborted();
  const byDefault = FORMATS[format].writing.compressions ? 'default' : 'none';
  const opened = await ShardFolder.open(disk, {
    settings: { format, compression: compression ?? byDefault, shardSize },
    extension: encoderFor({ format, compression, spec: root.spec }).extension,
    checkJob: (manifest) => void (job = continueJob(manifest, job, { root, disk, options })),
    signal: options.signal,
  });
  const { elements, shards } =
    opened instanceof ShardFolder
      ? await fill(opened, root, job, checked).finally(() => opened.close())
      : opened;
  // Only now, so that a job that fails before its first shard starts again in the same epoch.
  countPass(root, options.shard, job.epoch);
  return { elements, shards: shards.length };
}

async function fill(
  folder: ShardFolder,
  root: Node,
  job: Job,
  checked: Checked,
): Promise<Finished> {
  const { format, shardSize, compression, onProgress, pass: options } = checked;
  const pass = new Pass(root, { ...options, epoch: job.epoch, restore: folder.checkpoint });
  pass.run.reports.onDrop = (drop, isAtDelivery) => {
    // What is dropped before the elements are dealt out, every host drops. The first lists it.
    const { policy, index } = pass.course.shard ?? {};
    if (isAtDelivery || policy !== 'data' || index === 0) folder.reject(drop);
  };
  const iterator = new PassIterator(pass);
  const total = totalOf(pass.course, options.shard?.even);
  let reported: WriteProgress | undefined;
  const report = (): unknown => {
    const { shards, bytes, rejects } = folder;
    reported = { elements: iterator.position, shards: shards.length, bytes, rejects, total };
    return onProgress?.(reported);
  };
  try {
    checked.onOpen?.(iterator);
    const recipe = { format, compression, spec: root.spec };
    const encoding = { ...options, shard: undefined };
    await new Transfer({
      iterator,
      folder,
      recipe,
      shardSize,
      job,
      options: encoding,
      report,
    }).run();
  } finally {
    await iterator.return();
  }
  const manifest = await folder.finish(job);
  if (reported?.rejects !== manifest.rejects) await report();
  return manifest;
}

function totalOf({ root: { cardinality }, shard }: Course, isEven = false): number | undefined {
  if (cardinality === 'unknown' || cardinality === Infinity) return undefined;
  if (shard?.policy !== 'data') return cardinality;
  return Math.floor((cardinality + (isEven ? 0 : shard.count - 1 - shard.index)) / shard.count);
}
