import type { Stats } from 'node:fs';
import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import { MillraceError } from '../errors.ts';
import type { Stamp, Storage, StoredFile } from './storage.ts';

// Checkpoints hold identities, so these never change.
const SAMPLE_COUNT = 16;
const SAMPLE_BYTES = 64 * 1024;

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
      const identity = await identify(handle, size);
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
export async function versionsOf(
  paths: readonly string[],
): Promise<(Omit<Stamp, 'identity'> | undefined)[]> {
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
  readonly size: number;
  readonly identity: string;
  readonly version: string;
  readonly #handle: FileHandle;

  constructor(handle: FileHandle, { size, identity, version }: Stamp) {
    this.size = size;
    this.identity = identity;
    this.version = version;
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

/** The size and a checksum: of a small file whole, and of a large one in even samples. */
async function identify(handle: FileHandle, size: number): Promise<string> {
  const stride = (size - SAMPLE_BYTES) / (SAMPLE_COUNT - 1);
  const samples = await Promise.all(
    stride <= SAMPLE_BYTES
      ? [readExactly(handle, 0, size)]
      : Array.from({ length: SAMPLE_COUNT }, (_, index) =>
          readExactly(handle, Math.round(index * stride), SAMPLE_BYTES),
        ),
  );
  const checksum = samples.reduce((sum, sample) => crc32(sample, sum), 0);
  return `${size}:${checksum.toString(16)}`;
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
