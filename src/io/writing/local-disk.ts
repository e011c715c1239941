import { createReadStream } from 'node:fs';
import { open, readdir, rename, rmdir, stat, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { createFolder, syncFolder } from '../../checkpoint/store.ts';
import { ifPresent, type Disk } from './disk.ts';

/** Node refuses to write 2 GiB in one call. */
const LARGEST_WRITE = 1 << 30;

interface LocalDisk extends Disk {
  /** Removes the folders that `prepare` made, unless something is in them. Never rejects. */
  withdraw(): Promise<void>;
}

/** The folder at an absolute path. */
export function localDisk(path: string): LocalDisk {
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
    rename: (from, to) => rename(join(path, from), join(path, to)),
    remove: (name) => ifPresent(unlink(join(path, name))),
    sync: () => syncFolder(path),
  };
}
