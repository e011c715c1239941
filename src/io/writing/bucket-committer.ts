import { isDeepStrictEqual } from 'node:util';
import { within } from '../../remote/location.ts';
import { putIf, readTagged } from '../../remote/s3.ts';
import { complete, Upload } from '../../remote/upload.ts';
import { BucketLog } from './bucket-log.ts';
import type { Committer } from './committer.ts';
import { ifPresent, type Disk } from './disk.ts';
import { takenOver, type Lock } from './lock.ts';
import {
  damaged,
  encodeManifest,
  isPieceName,
  MANIFEST,
  readLog,
  REJECTS,
  type Finished,
  type Manifest,
  type Pending,
  type Unfinished,
} from './manifest.ts';
import type { Survey } from './survey.ts';

/**
 * Commits in a bucket, which has no rename. A shard goes up as the parts of an upload, which show
 * under no name. The manifest then records that upload, and only after that is it completed.
 *
 * The manifest is replaced only if it is still the one that this writer last saw. So commits form one
 * line whoever holds the lock, and no writer completes an upload that is not in that line. Nothing
 * that a commit could need is removed before the job has finished.
 */
export class BucketCommitter implements Committer {
  readonly shardLog: BucketLog;
  readonly rejectLog: BucketLog;
  readonly #lock: Lock;
  readonly #disk: Disk;
  /** The ETag of the manifest, if there is one. */
  #tag: string | undefined;
  /** One that no manifest can have recorded yet. */
  #upload: Upload | undefined;

  constructor(lock: Lock, earlier: Unfinished | undefined) {
    this.#lock = lock;
    this.#disk = lock.disk;
    this.shardLog = new BucketLog(lock.disk, earlier?.logs?.shards);
    this.rejectLog = new BucketLog(lock.disk, earlier?.logs?.rejects);
  }

  async recover({ manifest }: Survey): Promise<void> {
    if (manifest === undefined) return;
    const { bytes, tag } = await readTagged(this.#at(MANIFEST));
    if (!isDeepStrictEqual(JSON.parse(bytes.toString()), manifest)) throw takenOver(this.#disk);
    this.#tag = tag;
    const { pending } = manifest;
    if (pending && (await ifPresent(this.#disk.sizeOf(pending.name))) === undefined) {
      await this.#complete(pending);
    }
    if (manifest.finished) await this.#tidy(manifest);
  }

  append(name: string, bytes: Uint8Array): Promise<void> {
    return (this.#upload ??= new Upload(this.#at(name))).append(bytes);
  }

  async commit(shard: string, manifest: Unfinished): Promise<void> {
    const [pending, shards, rejects] = await Promise.all([
      this.#seal(shard),
      this.shardLog.store(manifest.shardLogBytes),
      this.rejectLog.store(manifest.rejectBytes),
    ]);
    await this.#replaceManifest({ ...manifest, logs: { version: 1, shards, rejects }, pending });
  }

  async finish(manifest: Finished): Promise<void> {
    const rejects = await this.rejectLog.store(this.rejectLog.bytes);
    for await (const bytes of readLog(this.#disk, rejects)) await this.append(REJECTS, bytes);
    const last =
      manifest.rejects > 0 ? { ...manifest, pending: await this.#seal(REJECTS) } : manifest;
    await this.#replaceManifest(last);
    await this.#tidy(last);
  }

  async close(): Promise<void> {
    await Promise.all([this.#upload?.abort(), this.shardLog.close(), this.rejectLog.close()]);
  }

  #at(name: string): string {
    return within(this.#disk.path, name);
  }

  async #seal(name: string): Promise<Pending> {
    return { name, ...(await this.#upload!.seal()) };
  }

  async #replaceManifest(manifest: Manifest): Promise<void> {
    await this.#lock.verify();
    // From here on the upload may be committed, even if no answer says so.
    this.#upload = undefined;
    this.#tag = await putIf(this.#at(MANIFEST), encodeManifest(manifest), this.#tag);
    if (this.#tag === undefined) throw takenOver(this.#disk);
    if (manifest.pending) await this.#complete(manifest.pending);
  }

  async #complete(pending: Pending): Promise<void> {
    const isDone = await ifPresent(complete(this.#at(pending.name), pending));
    if (!isDone) throw damaged(this.#disk, pending.name, 'is missing');
  }

  /** Leaves a finished folder as it would be on a disk. */
  async #tidy({ pending, ...manifest }: Finished): Promise<void> {
    if (pending) await this.#replaceManifest(manifest);
    for (const name of await this.#disk.list())
      if (isPieceName(name)) await this.#disk.remove(name);
    await this.#disk.sweep();
  }
}
