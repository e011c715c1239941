import type { Stats } from 'node:fs';
import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { MillraceError } from '../errors.ts';
import { identify } from './identity.ts';
import type { Stamp, Storage, StoredFile, Version } from './storage.ts';

// Node prints a warning, or throws, when it collects a handle that is still open.
const abandoned = new FinalizationRegistry(release);

export const localStorage: Storage = {
  async open(path: string, known?: Stamp): Promise<StoredFile> {
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    const handle = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const stats = await handle.stat();
      if (!stats.isFile()) {
        throw new MillraceError(
          'ERR_UNSUPPORTED',
          stats.isDirectory()
            ? 'it is a folder.'
            : 'it is a pipe or a device. Read those through Dataset.fromGenerator().',
        );
      }
      const version = versionOf(stats);
      if (version === known?.version) return new LocalFile(handle, known);
      const size = Math.min(stats.size, known?.size ?? Infinity);
      const identity = await identify(size, (...range) => readExactly(handle, ...range));
      if (known === undefined || identity === known.identity) {
        return new LocalFile(handle, { size, identity, version });
      }
      throw new Error('the file changed while it was being read.');
    } catch (error) {
      release(handle);
      throw error;
    }
  },
};

const versionOf = ({ size, mtimeMs }: Stats): string => `${size}:${mtimeMs}`;

const STATS_AT_ONCE = 256;

/** Undefined for a path that leads to no file. */
export async function localVersions(paths: readonly string[]): Promise<(Version | undefined)[]> {
  const versions = [];
  for (let start = 0; start < paths.length; start += STATS_AT_ONCE) {
    const some = paths.slice(start, start + STATS_AT_ONCE);
    for (const stats of await Promise.all(some.map((path) => stat(path).catch(() => undefined)))) {
      versions.push(stats?.isFile() ? { size: stats.size, version: versionOf(stats) } : undefined);
    }
  }
  return versions;
}

class LocalFile implements StoredFile {
  readonly stamp: Stamp;
  readonly #handle: FileHandle;

  constructor(handle: FileHandle, stamp: Stamp) {
    this.stamp = stamp;
    this.#handle = handle;
    abandoned.register(this, handle, this);
  }

  read(offset: number, length: number): Promise<Buffer> {
    return readExactly(this.#handle, offset, length);
  }

  close(): void {
    if (abandoned.unregister(this)) release(this.#handle);
  }
}

async function readExactly(handle: FileHandle, offset: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafeSlow(length);
  for (let filled = 0; filled < length;) {
    const { bytesRead } = await handle.read(bytes, filled, length - filled, offset + filled);
    if (bytesRead === 0) throw new Error('the file became shorter while it was being read.');
    filled += bytesRead;
  }
  return bytes;
}

/** Waits for reads in flight by itself. Nothing was written, so a failure loses nothing. */
function release(handle: FileHandle): void {
  handle.close().catch(() => undefined);
}
