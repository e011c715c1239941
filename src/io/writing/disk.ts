import { messageOf, MillraceError } from '../../errors.ts';
import { isAbsence, systemCodeOf } from '../../file-error.ts';
import { RemoteError } from '../../remote/failure.ts';

/** A file that is being written. It stays the same file when it is renamed or removed. */
export interface DiskFile {
  /** Says how many of the bytes it took, which may be only the first few. */
  write(bytes: Uint8Array, offset: number): Promise<number>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

/** As much of a folder as it takes to read what was written there. */
export interface Shelf {
  readonly path: string;
  sizeOf(name: string): Promise<number>;
  /** Those of all its files, where that is quicker than asking for each. */
  sizes?(): Promise<ReadonlyMap<string, number>>;
  read(name: string): AsyncIterable<Buffer>;
}

/** One flat folder, wherever it is kept. It is the only way that a writer reaches its files. */
export interface Disk extends Shelf {
  /** Makes the folder, unless it is there. */
  prepare(): Promise<void>;
  /** Removes the folders that `prepare` made, unless something is in them. Never rejects. */
  withdraw(): Promise<void>;
  list(): Promise<string[]>;
  /** Rejects if the name is taken. A bucket stores the whole file at each sync, so it must be small. */
  create(name: string): Promise<DiskFile>;
  /**
   * Makes a file of what `fill` appends, which appears whole and durable or not at all. Of any number
   * of writers, one gets the name. For the others nothing changes, and the result is false.
   */
  publish(name: string, fill: (append: Append) => Promise<void>): Promise<boolean>;
  /** Removes what killed writers left of their `publish`. One that is still at work may then fail. */
  sweep(): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(name: string): Promise<void>;
}

/** One call at a time. */
export type Append = (bytes: Uint8Array) => Promise<void>;

/** A folder of a file system. */
export interface FileDisk extends Disk {
  /** Atomic, also where it replaces a file. */
  rename(from: string, to: string): Promise<void>;
  /** Makes the changes to names outlast a power cut. */
  sync(): Promise<void>;
}

export const isFileDisk = (disk: Shelf): disk is FileDisk => 'rename' in disk;

/** Whether a file is one that `publish` has not named yet. */
export const isAttempt = (name: string): boolean => /^\.attempt\.[\da-f-]{36}$/.test(name);

/** Undefined if the file or folder is not there. */
export async function ifPresent<T>(attempt: Promise<T>): Promise<T | undefined> {
  try {
    return await attempt;
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

export async function readText(disk: Shelf, name: string): Promise<string> {
  const blocks: Buffer[] = [];
  for await (const block of disk.read(name)) blocks.push(block);
  return Buffer.concat(blocks).toString();
}

const FULL = ['ENOSPC', 'EDQUOT', 'EFBIG'];
const NO_FOLDER = ['EEXIST', 'ENOTDIR'];
const UNFIT = ['EACCES', 'EPERM', 'EROFS', 'ENAMETOOLONG', ...NO_FOLDER];

/** Gives whatever went wrong with a folder a stable code. */
export function diskError(thrown: unknown, { path }: Disk): MillraceError {
  if (thrown instanceof MillraceError) return thrown;
  const code = systemCodeOf(thrown);
  const details = { source: { path }, cause: thrown };
  if (thrown instanceof RemoteError) {
    // As on a disk, a folder that may not be written to is a bad argument.
    const kind = thrown.kind === 'ERR_NOT_FOUND' ? 'ERR_INVALID_ARGUMENT' : thrown.kind;
    return new MillraceError(kind, `Cannot write to ${path}: ${thrown.message}`, details);
  }
  if (FULL.includes(code)) {
    const message =
      `Cannot write to ${path}: the disk is full, or a limit on its use is reached (${code}). ` +
      'The committed shards are safe. Make room, and run the job again to resume.';
    return new MillraceError('ERR_LIMIT', message, details);
  }
  const isFile = NO_FOLDER.includes(code) && (thrown as NodeJS.ErrnoException).syscall === 'mkdir';
  return new MillraceError(
    UNFIT.includes(code) ? 'ERR_INVALID_ARGUMENT' : 'ERR_DATA_LOSS',
    `Cannot write to ${path}: ${isFile ? 'a file is in the way. Name a folder, which gets a file for each shard.' : messageOf(thrown)}`,
    details,
  );
}
