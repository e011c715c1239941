import { MillraceError, show } from '../../errors.ts';
import { diskError, ifPresent, type Disk, type FileDisk } from './disk.ts';
import { Draft } from './draft.ts';
import { Ledger } from './ledger.ts';
import { Lock, type LockOptions } from './lock.ts';
import {
  encodeManifest,
  isPendingName,
  MANIFEST,
  pendingName,
  REJECTS,
  SHARD_LOG,
  shardName,
  type Finished,
  type Manifest,
  type Settings,
  type Shard,
} from './manifest.ts';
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
 * A folder of shards that is being written. Replacing the manifest commits a shard together with the
 * checkpoint that follows it, and only then does the shard get its name. One call at a time, except
 * for `reject` and `milestone`. After a failure, only `close` is of use.
 */
export class ShardFolder {
  /** Where the earlier runs got to. */
  readonly checkpoint: Uint8Array | undefined;
  /** The committed elements. */
  elements: number;
  /** These two include what is not committed yet. */
  rejects: number;
  bytes: number;
  readonly #lock: Lock<FileDisk>;
  readonly #options: FolderOptions;
  readonly #shards: Shard[];
  readonly #shardLog: Ledger;
  readonly #rejectLog: Ledger;
  #shard: Draft | undefined;

  private constructor(lock: Lock<FileDisk>, options: FolderOptions, { manifest, shards }: Survey) {
    const earlier = manifest?.finished === false ? manifest : undefined;
    this.#lock = lock;
    this.#options = options;
    this.#shards = [...shards];
    this.#shardLog = new Ledger(lock, SHARD_LOG, earlier?.shardLogBytes ?? 0);
    this.#rejectLog = new Ledger(lock, REJECTS, earlier?.rejectBytes ?? 0);
    this.checkpoint = earlier && Buffer.from(earlier.checkpoint, 'base64');
    this.elements = earlier?.elements ?? 0;
    this.rejects = earlier?.rejects ?? 0;
    this.bytes = shards.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** Takes the folder to start or resume a job. If the job is finished, it gives the manifest. */
  static async open(disk: Disk, options: FolderOptions): Promise<ShardFolder | Finished> {
    let lock: Lock<FileDisk> | undefined;
    let folder: ShardFolder | undefined;
    try {
      const { manifest, names } = await surveyFor(disk, options);
      if (manifest?.finished && !names.some(isWorkingFile)) return manifest;
      lock = await Lock.take(disk as FileDisk, options);
      const found = await surveyFor(disk, options);
      await recover(lock, found);
      if (found.manifest?.finished) return found.manifest;
      return (folder = new ShardFolder(lock, options, found));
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
    this.#rejectLog.add(entry);
    this.rejects++;
  }

  /** Pairs a checkpoint that was saved just now with the rejects that it knows of. */
  milestone(checkpoint: Uint8Array): Milestone {
    return { checkpoint, rejects: this.rejects, rejectBytes: this.#rejectLog.bytes };
  }

  /** Adds to the shard in progress, or begins one. */
  append(bytes: Uint8Array): Promise<void> {
    return this.#guard(async () => {
      await (this.#shard ??= await Draft.create(this.#lock)).append(bytes);
      this.bytes += bytes.length;
    });
  }

  /** Ends the shard in progress, which holds `count` elements. */
  commit(count: number, { checkpoint, ...rejected }: Milestone, job: unknown): Promise<void> {
    return this.#guard(async () => {
      const draft = this.#shard!;
      const name = shardName(this.#shards.length, this.#options.extension);
      const shard = { name, elements: count, bytes: draft.size };
      this.#shardLog.add(shard);
      const manifest: Manifest = {
        finished: false,
        ...this.#options.settings,
        elements: this.elements + count,
        ...rejected,
        shardLogBytes: this.#shardLog.bytes,
        job,
        checkpoint: Buffer.from(checkpoint).toString('base64'),
      };
      await this.#replaceManifest(manifest, async () => {
        await draft.sync();
        await draft.close();
        await draft.publish(pendingName(name));
      });
      await this.#lock.disk.rename(pendingName(name), name);
      this.#shard = undefined;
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
      await this.#replaceManifest(manifest);
      await this.#lock.disk.remove(SHARD_LOG);
      return manifest;
    });
  }

  /** Gives up whatever is not committed, and the lock. */
  async close(): Promise<void> {
    await Promise.allSettled([
      this.#shard?.close(),
      this.#shardLog.close(),
      this.#rejectLog.close(),
    ]);
    await this.#lock.release();
  }

  /** All that the manifest speaks of is durable, under a name that a resume knows, before it is. */
  async #replaceManifest(manifest: Manifest, secureShard?: () => Promise<void>): Promise<void> {
    const draft = await Draft.create(this.#lock);
    const outcomes = await Promise.allSettled([
      draft
        .append(encodeManifest(manifest))
        .then(() => draft.sync())
        .finally(() => draft.close()),
      secureShard?.(),
      this.#shardLog.sync(),
      manifest.rejects > 0 ? this.#rejectLog.sync() : undefined,
    ]);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    await this.#shardLog.publish();
    await this.#rejectLog.publish();
    await this.#lock.disk.sync();
    await draft.publish(MANIFEST);
    await this.#lock.disk.sync();
  }

  async #guard<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      // Files that vanish are best explained by a lost lock.
      const cause = await this.#lock.verify().catch((lost: unknown) => lost);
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

/** Completes the last commit of a writer that was killed, and removes what came after it. */
async function recover(lock: Lock<FileDisk>, { names, manifest, shards }: Survey): Promise<void> {
  const { disk } = lock;
  const last = shards.at(-1)?.name;
  await lock.verify();
  for (const name of names.filter(isPendingName)) {
    if (last !== undefined && name === pendingName(last)) await ifPresent(disk.rename(name, last));
    else await disk.remove(name);
  }
  if (!manifest?.rejects) await disk.remove(REJECTS);
  if (manifest?.finished !== false) await disk.remove(SHARD_LOG);
}
