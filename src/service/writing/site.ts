import { MillraceError, show } from '../../errors.ts';
import { inGroups } from '../../in-groups.ts';
import { ifPresent, isAttempt, readText, type Disk } from '../../io/writing/disk.ts';
import {
  damaged,
  encodeManifest,
  MANIFEST,
  REJECTS,
  shardName,
  type Finished,
} from '../../io/writing/manifest.ts';
import { checkSizes, isLitter } from '../../io/writing/survey.ts';
import { receiptNamed, receiptOf, receiptsAmong, rejectsOf, type Receipt } from './receipts.ts';

/** Says whose the folder is, until the manifest does. */
const RECORD = '.distributed.json';
const VERSION = 1;
const FILES_AT_ONCE = 64;

export type JobRecord = Pick<Finished, 'format' | 'compression' | 'job'>;

const publish = (disk: Disk, name: string, bytes: Buffer): Promise<boolean> =>
  disk.publish(name, (append) => append(bytes));

/** A worker whose disk is not the submitter's would write shards that nobody sees. */
export async function checkClaimed(disk: Disk): Promise<void> {
  if ((await ifPresent(disk.sizeOf(RECORD))) !== undefined) return;
  const { path } = disk;
  const message = `A worker cannot see the job in ${path}. Write to a folder or a bucket that all of them share.`;
  throw new MillraceError('ERR_NOT_FOUND', message, { source: { path } });
}

/**
 * A folder that workers are filling. No file in it is ever replaced: each appears whole, and the
 * first to take a name keeps it. So it needs no lock, and the folder alone says what is left to do.
 */
export class Site {
  /** By split. */
  readonly done = new Map<number, Receipt>();
  readonly #disk: Disk;
  readonly #extension: string;

  constructor(disk: Disk, extension: string) {
    this.#disk = disk;
    this.#extension = extension;
  }

  /** Takes an empty folder for this job. Gives the record of the job that has it. */
  async claim(record: JobRecord): Promise<JobRecord> {
    const disk = this.#disk;
    const names = (await ifPresent(disk.list())) ?? [];
    if (!names.includes(RECORD)) {
      this.#refuse(names.filter((name) => !isAttempt(name) && !isLitter(name)));
      await disk.prepare();
      await publish(disk, RECORD, Buffer.from(JSON.stringify({ version: VERSION, ...record })));
    }
    const stored = parse(await readText(disk, RECORD));
    if (stored?.version === VERSION) {
      return { format: stored.format, compression: stored.compression, job: stored.job };
    }
    if (typeof stored?.version !== 'number') throw damaged(disk, RECORD, 'is damaged');
    const message = `${disk.path} was begun by a newer millrace. Upgrade this one.`;
    throw new MillraceError('ERR_UNSUPPORTED', message, { source: { path: disk.path } });
  }

  /** Finds the splits that earlier submissions have finished. */
  async survey(): Promise<void> {
    const disk = this.#disk;
    const names = new Set(await disk.list());
    const attempts = new Map<number, Receipt[]>();
    for (const receipt of receiptsAmong([...names])) {
      attempts.set(receipt.split, [...(attempts.get(receipt.split) ?? []), receipt]);
    }
    // A shard that came while the folder was listed may show without its receipt. Its worker will find it.
    const isOwn = (name: string): boolean =>
      isWorkingFile(name) ||
      isLitter(name) ||
      [REJECTS, MANIFEST].includes(name) ||
      /^part-\d+\./.test(name);
    this.#refuse([...names].filter((name) => !isOwn(name)));
    await inGroups([...attempts], FILES_AT_ONCE, async ([split, receipts]) => {
      const shard = shardName(split, this.#extension);
      const receipt = names.has(shard)
        ? await receiptOf(disk, shard, receipts)
        : receipts.find(({ elements }) => elements === 0);
      if (receipt !== undefined) this.done.set(split, receipt);
    });
  }

  /** Publishes the manifest, once every split is done. */
  async finish(record: JobRecord): Promise<void> {
    const disk = this.#disk;
    const receipts = [...this.done.values()].toSorted((a, b) => a.split - b.split);
    const shards = receipts
      .filter(({ elements }) => elements > 0)
      .map(({ split, elements, bytes }) => ({
        name: shardName(split, this.#extension),
        elements,
        bytes,
      }));
    await checkSizes(disk, shards);
    const rejects = receipts.reduce((sum, receipt) => sum + receipt.rejects, 0);
    if (rejects > 0) {
      await disk.publish(REJECTS, async (append) => {
        for (const receipt of receipts)
          if (receipt.rejects > 0) await append(await rejectsOf(disk, receipt));
      });
    }
    const elements = shards.reduce((sum, shard) => sum + shard.elements, 0);
    const shardSize = shards.reduce((most, shard) => Math.max(most, shard.elements), 1);
    const { format, compression, job } = record;
    const settings = { format, compression, shardSize };
    await publish(
      disk,
      MANIFEST,
      encodeManifest({ finished: true, ...settings, elements, rejects, shards, job }),
    );
  }

  /** Removes all that only a job in progress needs, and any shard that lost to an empty attempt. */
  async tidy({ shards }: Finished): Promise<void> {
    const disk = this.#disk;
    const names = await disk.list();
    if (!names.some(isWorkingFile)) return;
    const kept = new Set(shards.map(({ name }) => name));
    const receipts = receiptsAmong(names);
    const attempted = receipts.map(({ split }) => shardName(split, this.#extension));
    const remove = (all: readonly string[]): Promise<void> =>
      inGroups(all, FILES_AT_ONCE, (name) => disk.remove(name));
    await disk.sweep();
    await remove(attempted.filter((name) => !kept.has(name)));
    await remove(receipts.map(({ name }) => name));
    await disk.remove(RECORD);
  }

  #refuse(others: readonly string[]): void {
    if (others.length === 0) return;
    const { path } = this.#disk;
    throw new MillraceError(
      'ERR_INVALID_ARGUMENT',
      `Cannot write to ${path}: it holds other files, ${show(others.toSorted())}. ` +
        'Move them away, or write to an empty folder.',
      { source: { path } },
    );
  }
}

const isWorkingFile = (name: string): boolean =>
  name === RECORD || isAttempt(name) || receiptNamed(name) !== undefined;

function parse(text: string): (JobRecord & { readonly version: unknown }) | undefined {
  try {
    return JSON.parse(text) as JobRecord & { version: unknown };
  } catch {
    return undefined;
  }
}
