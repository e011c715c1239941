import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { link, open, readdir, rename, rmdir, stat, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { createFolder, syncFolder } from '../../checkpoint/folder.ts';
import { systemCodeOf } from '../../file-error.ts';
import { ifPresent, isAttempt, type FileDisk } from './disk.ts';

/** Node refuses to write 2 GiB in one call. */
const LARGEST_WRITE = 1 << 30;

/** The folder at an absolute path. */
export function localDisk(path: string): FileDisk {
  let made: string[] = [];
  return {
    path,
    async prepare() {
      made = await createFolder(path);
    },
    async withdraw() {
      for (const folder of made) await rmdir(folder).catch(() => undefined);
    },
    list: () => readdir(path),
    sizeOf: async (name) => (await stat(join(path, name))).size,
    read: (name) => createReadStream(join(path, name)),
    async create(name) {
      const handle = await open(join(path, name), 'wx');
      return {
        async write(bytes, offset) {
          const length = Math.min(bytes.length, LARGEST_WRITE);
          return (await handle.write(bytes, 0, length, offset)).bytesWritten;
        },
        sync: () => handle.datasync(),
        close: () => handle.close(),
      };
    },
    async publish(name, fill) {
      const attempt = join(path, `.attempt.${randomUUID()}`);
      const handle = await open(attempt, 'ax');
      try {
        await fill((bytes) => handle.appendFile(bytes));
        await handle.datasync();
        const isNew = await linkIfAbsent(attempt, join(path, name));
        await syncFolder(path);
        return isNew;
      } finally {
        await handle.close();
        await ifPresent(unlink(attempt));
      }
    },
    async sweep() {
      const attempts = (await readdir(path)).filter(isAttempt);
      for (const name of attempts) await ifPresent(unlink(join(path, name)));
    },
    rename: (from, to) => rename(join(path, from), join(path, to)),
    remove: (name) => ifPresent(unlink(join(path, name))),
    sync: () => syncFolder(path),
  };
}

async function linkIfAbsent(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
    return true;
  } catch (error) {
    if (systemCodeOf(error) === 'EEXIST') return false;
    throw error;
  }
}
