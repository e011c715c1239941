import type { Committer } from './committer.ts';
import { ifPresent, type FileDisk } from './disk.ts';
import { Draft } from './draft.ts';
import { Ledger } from './ledger.ts';
import type { Lock } from './lock.ts';
import {
  encodeManifest,
  isPendingName,
  MANIFEST,
  pendingName,
  REJECTS,
  SHARD_LOG,
  type Finished,
  type Manifest,
  type Unfinished,
} from './manifest.ts';
import type { Survey } from './survey.ts';

/** Commits on a file system, by syncing drafts and renaming them. */
export class FileCommitter implements Committer {
  readonly shardLog: Ledger;
  readonly rejectLog: Ledger;
  readonly #lock: Lock<FileDisk>;
  #shard: Draft | undefined;

  constructor(lock: Lock<FileDisk>, earlier: Unfinished | undefined) {
    this.#lock = lock;
    this.shardLog = new Ledger(lock, SHARD_LOG, earlier?.shardLogBytes ?? 0);
    this.rejectLog = new Ledger(lock, REJECTS, earlier?.rejectBytes ?? 0);
  }

  async recover({ names, manifest, shards }: Survey): Promise<void> {
    const { disk } = this.#lock;
    const last = shards.at(-1)?.name;
    await this.#lock.verify();
    for (const name of names.filter(isPendingName)) {
      if (last !== undefined && name === pendingName(last))
        await ifPresent(disk.rename(name, last));
      else await disk.remove(name);
    }
    if (!manifest?.rejects) await disk.remove(REJECTS);
    if (manifest?.finished !== false) await disk.remove(SHARD_LOG);
  }

  async append(_shard: string, bytes: Uint8Array): Promise<void> {
    await (this.#shard ??= await Draft.create(this.#lock)).append(bytes);
  }

  async commit(shard: string, manifest: Unfinished): Promise<void> {
    const draft = this.#shard!;
    await this.#replaceManifest(manifest, async () => {
      await draft.sync();
      await draft.close();
      await draft.publish(pendingName(shard));
    });
    await this.#lock.disk.rename(pendingName(shard), shard);
    this.#shard = undefined;
  }

  async finish(manifest: Finished): Promise<void> {
    await this.#replaceManifest(manifest);
    await this.#lock.disk.remove(SHARD_LOG);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#shard?.close(), this.shardLog.close(), this.rejectLog.close()]);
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
      this.shardLog.sync(),
      manifest.rejects > 0 ? this.rejectLog.sync() : undefined,
    ]);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    await this.shardLog.publish();
    await this.rejectLog.publish();
    await this.#lock.disk.sync();
    await draft.publish(MANIFEST);
    await this.#lock.disk.sync();
  }
}
