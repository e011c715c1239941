import { realpath, rm, rmdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { decodeCheckpoint } from '../../checkpoint/encoding.ts';
import { CheckpointStore } from '../../checkpoint/store.ts';
import { digest } from '../../digest.ts';
import type { DatasetIterator } from '../../engine/iterator.ts';
import { checkSharding } from '../../engine/sharding/options.ts';
import { diskFor } from '../../io/writing/disk-for.ts';
import { isBusy, Lock } from '../../io/writing/lock.ts';
import { withAdvice } from '../failure.ts';
import type { Job } from './job.ts';

const HOME = '.millrace';
const ELSEWHERE = 'Keep the place elsewhere with --checkpoint, or none with --no-checkpoint.';

/** Whatever decides which elements a command line gives makes it a job of its own. */
async function defaultFolder({ source, flags, options }: Job): Promise<string> {
  const { seed, epoch, shard } = options;
  const module = await realpath(source.module);
  const job = digest([module, source.args, flags.take, seed, epoch, checkSharding(shard)]);
  return join(HOME, `${parse(module).name}-${job}`);
}

/** Where a drain keeps its place between runs. One run has it at a time. */
export class Bookmark implements AsyncDisposable {
  readonly folder: string;
  readonly #store: CheckpointStore;
  readonly #job: Job;
  #lock: Lock | undefined;
  /** The position that the folder shows. */
  #savedAt: number | undefined;
  #saving: Promise<void> = Promise.resolve();

  private constructor(folder: string, job: Job) {
    this.folder = folder;
    this.#job = job;
    this.#store = new CheckpointStore(folder, {
      onDamaged: ({ message }) => job.progress.warn(`Passing over ${message}`),
    });
  }

  /** Undefined if the job is to keep no place. */
  static async open(job: Job): Promise<Bookmark | undefined> {
    const { checkpoint = await defaultFolder(job) } = job.flags;
    if (checkpoint === false) return undefined;
    const bookmark = new Bookmark(checkpoint, job);
    try {
      bookmark.#lock = await Lock.take(diskFor(checkpoint), { signal: job.signal });
    } catch (thrown) {
      throw isBusy(thrown) || job.signal.aborted ? thrown : withAdvice(thrown, ELSEWHERE);
    }
    return bookmark;
  }

  /** A folder that the user named is theirs, and stays. */
  get #isTemporary(): boolean {
    return this.#job.flags.checkpoint === undefined;
  }

  /** The place to go on from. */
  async read(): Promise<Uint8Array | undefined> {
    if (this.#job.flags.restart) return undefined;
    const saved = await this.#store.latest();
    // A job that has done nothing leaves nothing that a changed pipeline would be refused for.
    this.#savedAt = saved === undefined ? 0 : decodeCheckpoint(saved).position;
    return saved;
  }

  /** Saves in turn, and only if the iterator has moved. */
  save(iterator: DatasetIterator<unknown>): Promise<void> {
    const saved = this.#saving.then(async () => {
      const step = iterator.position;
      if (step !== this.#savedAt) await this.#store.save(iterator.save(), { step });
      this.#savedAt = step;
    });
    this.#saving = saved.catch(() => undefined);
    return saved.catch((thrown: unknown) => Promise.reject(withAdvice(thrown, ELSEWHERE)));
  }

  /** Gives the folder, if it goes on showing that the job is done. */
  async finish(iterator: DatasetIterator<unknown>): Promise<string | undefined> {
    if (!this.#isTemporary) {
      await this.save(iterator);
      return this.folder;
    }
    await this.#saving;
    await rm(this.folder, { recursive: true, force: true });
    return undefined;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#saving;
    await this.#lock?.release();
    // Only an empty folder goes.
    for (const folder of this.#isTemporary ? [this.folder, HOME] : []) {
      await rmdir(folder).catch(() => undefined);
    }
  }
}
