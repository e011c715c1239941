import { rename, rm } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { MillraceError } from '../../errors.ts';
import type { Origin } from '../../graph/operator.ts';
import { isS3, within } from '../../remote/location.ts';
import { msgpackShards } from '../msgpack/shards.ts';
import { diskFor } from '../writing/disk-for.ts';
import { diskError, readText, type Disk } from '../writing/disk.ts';
import { ShardFolder } from '../writing/folder.ts';
import { isBusy, isLockFile } from '../writing/lock.ts';
import { MANIFEST, REJECTS, type Finished, type Manifest } from '../writing/manifest.ts';
import { Filler, settling, type Entry, type Job, type StoredFailure } from './entry.ts';
import type { CacheKey } from './key.ts';
import { areUnchanged } from './sources.ts';

export interface Wish {
  readonly key: CacheKey;
  readonly origin: Origin;
  /** Some elements have been given under this origin, so no other will do. */
  readonly isBound: boolean;
  /** Otherwise a stored failure would end every run, long after its cause has gone. */
  readonly dropsFailures: boolean;
  readonly signal: AbortSignal;
}

/** Its shards are cut by size and time. */
const SETTINGS = { format: 'msgpack', compression: 'none', shardSize: 0 };

/**
 * A whole entry, or a `Filler` for one that is not, or undefined while another run fills it. A whole
 * entry is never removed, since others may be reading it. If it will not do, the next name is tried.
 */
export async function findEntry(directory: string, wish: Wish): Promise<Entry | undefined> {
  for (let attempt = 0; ; attempt++) {
    const path = within(directory, attempt === 0 ? wish.key.name : `${wish.key.name}-${attempt}`);
    try {
      const entry = await openEntry(path, wish);
      if (entry !== undefined) return entry;
    } catch (error) {
      if (isBusy(error)) return undefined;
      const isDamage = error instanceof MillraceError && error.cause === undefined;
      if (!isDamage || wish.signal.aborted) throw error;
    }
  }
}

async function openEntry(path: string, wish: Wish): Promise<Entry | undefined> {
  await settling.get(path);
  let manifest: Manifest | undefined;
  const opened = await ShardFolder.open(diskFor(path), {
    settings: SETTINGS,
    extension: msgpackShards.extension,
    checkJob: (found) => void (manifest = found),
    signal: wish.signal,
  });
  if (!(opened instanceof ShardFolder)) return openWhole(path, opened, wish);
  const begun = manifest && describe(path, manifest);
  if (begun === undefined) {
    return new Filler(opened, { path, origin: wish.origin, files: new Map(), failures: [] });
  }
  // Where elements have failed, those after them may have moved.
  const canGoOn = wish.key.isRepeatable && opened.rejects === 0;
  try {
    if (canGoOn && begun.origin.epoch === wish.origin.epoch && (await suits(begun, wish))) {
      return new Filler(opened, { ...begun, failures: [] });
    }
    await discard(path);
  } catch (error) {
    await opened.close();
    throw error;
  }
  await opened.close();
  return openEntry(path, wish);
}

async function openWhole(path: string, manifest: Finished, wish: Wish): Promise<Entry | undefined> {
  if (manifest.rejects > 0 && !wish.dropsFailures) return undefined;
  const entry = describe(path, manifest);
  if (!(await suits(entry, wish))) return undefined;
  const failures = await readFailures(path, manifest.rejects).catch(() => []);
  return failures.length === manifest.rejects
    ? { ...entry, shards: manifest.shards, failures }
    : undefined;
}

type Description = Omit<Entry, 'shards' | 'failures'>;

function describe(path: string, manifest: Manifest): Description {
  const { origin, files } = manifest.job as Job;
  const { epoch, round, keys } = origin;
  return {
    path,
    origin: { epoch: BigInt(epoch), round, keys: keys.map(BigInt) },
    files: new Map(files),
  };
}

async function suits({ origin, files }: Description, wish: Wish): Promise<boolean> {
  if (wish.isBound && !isDeepStrictEqual(origin, wish.origin)) return false;
  return areUnchanged(files, wish.key.urls, wish.signal);
}

async function readFailures(path: string, count: number): Promise<StoredFailure[]> {
  const lines = count === 0 ? [] : (await readText(diskFor(path), REJECTS)).split('\n', count);
  return lines.map((line) => JSON.parse(line) as StoredFailure);
}

/** In one step, so that a kill leaves nothing half removed under the entry's name. */
async function discard(path: string): Promise<void> {
  if (isS3(path)) return discardObjects(diskFor(path));
  const aside = `${path}.discarded`;
  await rm(aside, { recursive: true, force: true });
  await rename(path, aside);
  await rm(aside, { recursive: true, force: true });
}

/** A kill after the first step leaves shards without a manifest, which no run takes for an entry. */
async function discardObjects(disk: Disk): Promise<void> {
  try {
    await disk.remove(MANIFEST);
    for (const name of await disk.list()) if (!isLockFile(name)) await disk.remove(name);
  } catch (error) {
    throw diskError(error, disk);
  }
}
