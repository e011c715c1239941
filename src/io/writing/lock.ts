import { randomBytes } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import { clearInterval, setInterval } from 'node:timers';
import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError } from '../../errors.ts';
import { ifPresent, isFileDisk, readText, type Disk, type DiskFile } from './disk.ts';
import { isRunning, thisProcess, type Owner } from './owner.ts';

export interface LockOptions {
  readonly signal?: AbortSignal | undefined;
  /** The time between two heartbeats. */
  readonly beatMs?: number | undefined;
}

/** Time of claiming, machine, process id, process start, and a random part. Older claims sort first. */
const CLAIM = /^\.writer\.\d+\.([\w-]+)\.(\d+)\.(\d+)\.[\da-f]+$/;
const DRAFT = /^\.writer\..+\.draft$/;

const BEAT_MS = 1000;
/** A writer that the system cannot vouch for is dead after this many beats of silence. */
const SILENT_BEATS = 10;
/** Clocks differ, so even a heartbeat that looks old is listened for this long. */
const LEAST_BEATS = 2.5;
const POLLS_PER_BEAT = 20;

/** The folders that this thread is writing to. */
const taken = new Set<string>();

export const isLockFile = (name: string): boolean => CLAIM.test(name) || DRAFT.test(name);

/** Whether an error only says that another writer has the folder. */
export const isBusy = (thrown: unknown): boolean => thrown instanceof Error && refusals.has(thrown);

const refusals = new WeakSet<Error>();

function busy({ path }: Disk, reason: string): MillraceError {
  const message = `Cannot write to ${path}: ${reason}. A folder has one writer at a time.`;
  const error = new MillraceError('ERR_INVALID_ARGUMENT', message, { source: { path } });
  refusals.add(error);
  return error;
}

export const takenOver = (disk: Disk): MillraceError =>
  busy(disk, 'another writer has taken it over, or its files were removed');

function ownerOf(claim: string): Owner {
  const [, machine, pid, start] = CLAIM.exec(claim)!;
  return { machine, pid: Number(pid), start: Number(start) };
}

/**
 * The right to change a folder. A writer files a claim, and only then looks for others, so of any two
 * at least one sees its rival.
 *
 * A writer that was taken for dead can do no harm. On a disk it changes the folder only by renaming
 * drafts, and looks for its claim between making a draft and renaming it. Its successor removes the
 * claim first and the drafts second, so either that look or the rename fails. In a bucket its commits
 * are conditional.
 */
export class Lock<Kind extends Disk = Disk> {
  readonly disk: Kind;
  readonly #beatMs: number;
  #claim = '';
  #file: DiskFile | undefined;
  #timer: NodeJS.Timeout | undefined;
  #drafts = 0;

  private constructor(disk: Kind, beatMs: number) {
    this.disk = disk;
    this.#beatMs = beatMs;
  }

  static async take<Kind extends Disk>(
    disk: Kind,
    { signal, beatMs = BEAT_MS }: LockOptions = {},
  ): Promise<Lock<Kind>> {
    if (taken.has(disk.path)) throw busy(disk, 'this process is already writing there');
    taken.add(disk.path);
    const lock = new Lock(disk, beatMs);
    try {
      await lock.#contend(signal);
      return lock;
    } catch (error) {
      await lock.release();
      throw error;
    }
  }

  /** A hidden name that no other writer uses. */
  draftName(): string {
    return `${this.#claim}.${this.#drafts++}.draft`;
  }

  async verify(): Promise<void> {
    if ((await ifPresent(this.disk.sizeOf(this.#claim))) !== undefined) return;
    throw takenOver(this.disk);
  }

  /** Never rejects: what it leaves behind, the next writer removes. */
  async release(): Promise<void> {
    clearInterval(this.#timer);
    if (this.#file !== undefined) {
      await this.#file.close().catch(() => undefined);
      await this.#removeDrafts(this.#claim).catch(() => undefined);
      await this.disk.remove(this.#claim).catch(() => undefined);
    }
    taken.delete(this.disk.path);
  }

  async #contend(signal: AbortSignal | undefined): Promise<void> {
    const { disk } = this;
    const self = await thisProcess();
    const unique = randomBytes(4).toString('hex');
    this.#claim = ['.writer', Date.now(), self.machine, self.pid, self.start, unique].join('.');
    await disk.prepare();
    const file = (this.#file = await disk.create(this.#claim));
    const beat = (): Promise<number> => file.write(Buffer.from(String(Date.now())), 0);
    await beat();
    // Other hosts see a beat only once it is synced. If that fails, so will the next commit.
    const publish = (): void =>
      void beat()
        .then(() => file.sync())
        .catch(() => undefined);
    this.#timer = setInterval(publish, this.#beatMs).unref();

    const rivals = (await disk.list()).filter((name) => CLAIM.test(name) && name !== this.#claim);
    for (const rival of rivals.toSorted()) await this.#outlast(rival, self, signal);
    for (const rival of rivals) await disk.remove(rival);
    await this.verify();
    await this.#removeDrafts('');
  }

  /** Resolves once the rival is known to be dead or has withdrawn. */
  async #outlast(rival: string, self: Owner, signal: AbortSignal | undefined): Promise<void> {
    const owner = ownerOf(rival);
    const listen = (): Promise<string | undefined> => ifPresent(readText(this.disk, rival));
    const first = await listen();
    const age = first ? Math.max(0, Date.now() - Number(first) || 0) : 0;
    const patience = Math.max(LEAST_BEATS * this.#beatMs, SILENT_BEATS * this.#beatMs - age);
    const deadline = performance.now() + patience;
    for (let beat = first; beat !== undefined; beat = await listen()) {
      const isKnownToRun = await isRunning(owner, self);
      if (isKnownToRun === false) return;
      const isAlive = isKnownToRun ?? beat !== first;
      const isLate = performance.now() > deadline;
      // A younger rival is about to see this claim, and to withdraw.
      if (isAlive && (rival < this.#claim || isLate)) {
        const where = owner.machine === self.machine ? '' : ' of another host or container';
        throw busy(this.disk, `process ${owner.pid}${where} is already writing there`);
      }
      if (isLate) return;
      await sleep(this.#beatMs / POLLS_PER_BEAT);
      signal?.throwIfAborted();
    }
  }

  async #removeDrafts(prefix: string): Promise<void> {
    if (!isFileDisk(this.disk)) return;
    for (const name of await this.disk.list()) {
      if (DRAFT.test(name) && name.startsWith(prefix)) await this.disk.remove(name);
    }
  }
}
