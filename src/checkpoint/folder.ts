import { randomUUID } from 'node:crypto';
import { mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { systemCodeOf } from '../file-error.ts';

/** Where a store keeps its files. */
export interface StoreFolder {
  /** None if there is no such folder. */
  names(folder: string): Promise<string[]>;
  read(path: string): Promise<Uint8Array>;
  /** The file appears whole and durable, or not at all. */
  add(path: string, contents: Uint8Array): Promise<void>;
  remove(path: string): Promise<void>;
}

export const localFolder: StoreFolder = {
  names: (folder) =>
    readdir(folder).catch((error: unknown) => {
      if (systemCodeOf(error) === 'ENOENT') return [];
      throw error;
    }),
  read: (path) => readFile(path),
  add: writeDurably,
  remove: (path) => rm(path, { force: true }),
};

async function writeDurably(path: string, contents: Uint8Array): Promise<void> {
  await createFolder(dirname(path));
  const temporary = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(temporary, contents, { flush: true });
    await rename(temporary, path);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  }
  await syncFolder(dirname(path));
}

/** Gives the new folders, innermost first. One outlasts a power cut only once its parent is synced. */
export async function createFolder(path: string): Promise<string[]> {
  const outermost = await mkdir(path, { recursive: true });
  const made: string[] = [];
  if (outermost === undefined) return made;
  for (let folder = path; folder.length >= outermost.length; folder = dirname(folder)) {
    await syncFolder(dirname(folder));
    made.push(folder);
  }
  return made;
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder, and some network file systems answer EINVAL.
  if (process.platform === 'win32') return;
  const folder = await open(path);
  try {
    await folder.sync();
  } catch (error) {
    if (systemCodeOf(error) !== 'EINVAL') throw error;
  } finally {
    await folder.close();
  }
}
