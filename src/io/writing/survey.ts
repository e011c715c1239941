import { MillraceError, show } from '../../errors.ts';
import { inGroups } from '../../in-groups.ts';
import { ifPresent, isFileDisk, type Disk, type Shelf } from './disk.ts';
import { isLockFile } from './lock.ts';
import {
  damaged,
  isPendingName,
  isPieceName,
  MANIFEST,
  pendingName,
  readManifest,
  readShards,
  REJECTS,
  SHARD_LOG,
  type Manifest,
  type Shard,
  type Unfinished,
} from './manifest.ts';

/** What a folder holds. */
export interface Survey {
  readonly names: readonly string[];
  /** Undefined until the first commit. */
  readonly manifest: Manifest | undefined;
  readonly shards: readonly Shard[];
}

/** What file managers, file systems and version control leave in any folder. */
const LITTER =
  /^(\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|lost\+found|\.nfs\w+|\.fuse_hidden\w+|\.git(keep|ignore))$/;

export const isLitter = (name: string): boolean => LITTER.test(name);

const SIZES_AT_ONCE = 64;

/** Whether a file is one that only a job in progress has. */
export const isWorkingFile = (name: string): boolean =>
  name === SHARD_LOG || isLockFile(name) || isPendingName(name) || isPieceName(name);

/** Changes nothing, and refuses a folder that is damaged or holds files of somebody else's. */
export async function survey(disk: Disk): Promise<Survey> {
  // In this order, a writer that is at work cannot show a shard that its manifest lacks.
  const names = (await ifPresent(disk.list())) ?? [];
  const manifest = await readManifest(disk);
  if (manifest?.finished === false) checkKind(disk, manifest);
  try {
    const shards = manifest === undefined ? [] : await readShards(disk, manifest);
    checkNames(disk, { names, manifest, shards });
    await checkSizes(disk, shards, manifest?.finished === false);
    if (manifest?.finished === false) await checkRejects(disk, manifest);
    return { names, manifest, shards };
  } catch (error) {
    const hasJustFinished = !manifest?.finished && (await readManifest(disk))?.finished;
    if (hasJustFinished) return survey(disk);
    throw error;
  }
}

function checkKind(disk: Disk, { logs }: Unfinished): void {
  if ((logs === undefined) === isFileDisk(disk)) return;
  const { path } = disk;
  const where = logs === undefined ? 'on a disk' : 'in a bucket';
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `Cannot write to ${path}: its job was begun ${where}. Finish it there, and then copy the folder.`,
    { source: { path } },
  );
}

function checkNames({ path }: Disk, { names, manifest, shards }: Survey): void {
  const own = new Set(shards.map(({ name }) => name));
  if (manifest !== undefined) own.add(MANIFEST);
  // A first commit names the log before the rejects, and both before the manifest.
  if (manifest !== undefined || names.includes(SHARD_LOG)) own.add(REJECTS);
  const others = names.filter((name) => !own.has(name) && !isWorkingFile(name) && !isLitter(name));
  if (others.length === 0) return;
  throw new MillraceError(
    'ERR_INVALID_ARGUMENT',
    `Cannot write to ${path}: it holds other files, ${show(others.toSorted())}. ` +
      'Move them away, or write to an empty folder.',
    { source: { path } },
  );
}

/** Refuses shards that are missing or have another size. */
export async function checkSizes(
  disk: Shelf,
  shards: readonly Shard[],
  mayEndPending = false,
): Promise<void> {
  const listed = shards.length > SIZES_AT_ONCE ? await disk.sizes?.() : undefined;
  async function check(shard: Shard): Promise<void> {
    const { name, bytes } = shard;
    const mayBePending = mayEndPending && shard === shards.at(-1);
    const pending = mayBePending ? await ifPresent(disk.sizeOf(pendingName(name))) : undefined;
    const size = pending ?? listed?.get(name) ?? (await ifPresent(disk.sizeOf(name)));
    // In a bucket it is an upload until then, which has no name at all.
    if (size === undefined && mayBePending && !isFileDisk(disk)) return;
    if (size === undefined) throw damaged(disk, name, 'is missing');
    // A web server need not tell.
    if (size === Infinity) return;
    if (size !== bytes)
      throw damaged(disk, name, `has ${size} bytes, but was written with ${bytes}`);
  }
  await inGroups(shards, SIZES_AT_ONCE, check);
}

async function checkRejects(disk: Disk, { logs, rejectBytes }: Unfinished): Promise<void> {
  for (const { name, bytes } of logs?.rejects.pieces ?? [{ name: REJECTS, bytes: rejectBytes }]) {
    const size = (await ifPresent(disk.sizeOf(name))) ?? 0;
    if (size < bytes) throw damaged(disk, name, 'is missing or cut short');
  }
}
