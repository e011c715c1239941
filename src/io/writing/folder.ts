import { MillraceError, show } from '../../errors.ts';
import { RemoteError } from '../../remote/failure.ts';
import { BucketCommitter } from './bucket-committer.ts';
import type { Committer } from './committer.ts';
import { diskError, isFileDisk, type Disk, type FileDisk } from './disk.ts';
import { FileCommitter } from './file-committer.ts';
import { Lock, type LockOptions } from './lock.ts';
import { shardName, type Finished, type Manifest, type Settings, type Shard } from './manifest.ts';
import { isWorkingFile, survey, type Survey } from './survey.ts';

export interface FolderOptions extends LockOptions {
  readonly settings: Settings;
  /** What follows a shard's number in its name. */
  readonly extension: string;
  /** Throws if what an earlier run left belongs to another job. Nothing has been changed by then. */
  readonly checkJob: (manifest: Manifest) => void | Promise<void>;
}

/** The moment that a commit stands for, which the writer may have left behind by then. */
export interface Milestone {
  readonly checkpoint: Uint8Array;
  readonly rejects: number;
  readonly rejectBytes: number;
}

/**
 * A folder of shards that is being written. One call at a time, except for `reject` and `milestone`.
 * After a failure, only `close` is of use.
 */
export class ShardFolder {
  /** Where the earlier runs got to. */
  readonly checkpoint: Uint8Array | undefined;
  /** The committed elements. */
  elements: number;
  /** These two include what is not committed yet. */
  rejects: number;
  bytes: number;
  readonly #lock: Lock;
  readonly #options: FolderOptions;
  readonly #shards: Shard[];
  readonly #committer: Committer;
  /** Of the shard in progress. */
  #shardBytes = 0;

  private constructor(lock: Lock, options: FolderOptions, { manifest, shards }: Survey) {
    const earlier = manifest?.finished === false ? manifest : undefined;
    this.#lock = lock;
    this.#options = options;
    this.#shards = [...shards];
    this.#committer = isFileDisk(lock.disk)
      ? new FileCommitter(lock as Lock<FileDisk>, earlier)
      : new BucketCommitter(lock, earlier);
    this.checkpoint = earlier && Buffer.from(earlier.checkpoint, 'base64');
    this.elements = earlier?.elements ?? 0;
    this.rejects = earlier?.rejects ?? 0;
    this.bytes = shards.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Takes the folder to start or resume a job. If the job is finished, it gives the manifest. */
  static async open(disk: Disk, options: FolderOptions): Promise<ShardFolder | Finished> {
    let lock: Lock | undefined;
    let folder: ShardFolder | undefined;
    try {
      const { manifest, names } = await surveyFor(disk, options);
      if (manifest?.finished && !names.some(isWorkingFile)) return manifest;
      lock = await Lock.take(disk, options);
      const found = await surveyFor(disk, options);
      const opened = new ShardFolder(lock, options, found);
      await opened.#committer.recover(found);
      return found.manifest?.finished ? found.manifest : (folder = opened);
    } catch (error) {
      options.signal?.throwIfAborted();
      throw diskError(error, disk);
    } finally {
      if (folder === undefined) await lock?.release();
    }
  }

  /** Those that are committed. */
  get shards(): readonly Shard[] {
    return this.#shards;
  }

  reject(entry: object): void {
    this.#committer.rejectLog.add(entry);
    this.rejects++;
  }

  /** Pairs a checkpoint that was saved just now with the rejects that it knows of. */
  milestone(checkpoint: Uint8Array): Milestone {
    return { checkpoint, rejects: this.rejects, rejectBytes: this.#committer.rejectLog.bytes };
  }

  /** Adds to the shard in progress, or begins one. */
  append(bytes: Uint8Array): Promise<void> {
    return this.#guard(async () => {
      await this.#committer.append(this.#nextName, bytes);
      this.#shardBytes += bytes.length;
      this.bytes += bytes.length;
    });
  }

  /** Ends the shard in progress, which holds `count` elements. */
  commit(count: number, { checkpoint, ...rejected }: Milestone, job: unknown): Promise<void> {
    return this.#guard(async () => {
      const shard = { name: this.#nextName, elements: count, bytes: this.#shardBytes };
      this.#committer.shardLog.add(shard);
      await this.#committer.commit(shard.name, {
        finished: false,
        ...this.#options.settings,
        elements: this.elements + count,
        ...rejected,
        shardLogBytes: this.#committer.shardLog.bytes,
        job,
        checkpoint: Buffer.from(checkpoint).toString('base64'),
      });
      this.#shardBytes = 0;
      this.#shards.push(shard);
      this.elements += count;
    });
  }

  /** Commits the remaining rejects, and marks the folder as whole. */
  finish(job: unknown): Promise<Finished> {
    return this.#guard(async () => {
      const { elements, rejects } = this;
      const { settings } = this.#options;
      const shards = this.#shards;
      const manifest: Finished = { finished: true, ...settings, elements, rejects, shards, job };
      await this.#committer.finish(manifest);
      return manifest;
    });
  }

  /** Gives up whatever is not committed, and the lock. */
  async close(): Promise<void> {
    await this.#committer.close();
    await this.#lock.release();
  }

  get #nextName(): string {
    return shardName(this.#shards.length, this.#options.extension);
  }

  async #guard<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      // Files that vanish are best explained by a lost lock.
      const isUnreachable = error instanceof RemoteError && error.isTransient;
      const cause = isUnreachable
        ? error
        : await this.#lock.verify().catch((lost: unknown) => lost);
      throw diskError(cause ?? error, this.#lock.disk);
    }
  }
}

async function surveyFor(disk: Disk, { settings, checkJob }: FolderOptions): Promise<Survey> {
  const found = await survey(disk);
  if (found.manifest === undefined) return found;
  for (const key of ['format', 'compression', 'shardSize'] as const) {
    if (found.manifest[key] === settings[key]) continue;
    const [before, now] = [found.manifest[key], settings[key]].map(show);
    throw otherJob(disk, `its ${key} is ${before}, and this one's is ${now}.`);
  }
  await checkJob(found.manifest);
  return found;
}

export function otherJob({ path }: Disk, reason: string, node?: string): MillraceError {
  return new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `${path} holds the output of another job: ${reason} Write to an empty folder, or remove this one.`,
    { node, source: { path } },
  );
}
