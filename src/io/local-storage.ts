import { closeSync, fstatSync, openSync, read, readSync, type Stats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { MillraceError } from '../errors.ts';
import { identify } from './identity.ts';
import type { Ranges, Stamp, Storage, StoredFile, Version } from './storage.ts';

const readAt = promisify(read);

const abandoned = new FinalizationRegistry<Descriptor>((descriptor) => descriptor.close());

export const localStorage: Storage = {
  async open(path: string, known?: Stamp): Promise<StoredFile> {
    // This is also the slow half of opening a file on a network mount.
    checkIsFile(await stat(path));
    const descriptor = new Descriptor(path);
    try {
      const stats = fstatSync(descriptor.number);
      const version = versionOf(stats);
      if (version === known?.version) return new LocalFile(descriptor, known);
      const size = Math.min(stats.size, known?.size ?? Infinity);
      const identity = await identify(size, (...range) => descriptor.readExactly(...range));
      if (known === undefined || identity === known.identity) {
        return new LocalFile(descriptor, { size, identity, version });
      }
      throw new Error('the file changed while it was being read.');
    } catch (error) {
      descriptor.close();
      throw error;
    }
  },
};

function checkIsFile(stats: Stats): void {
  if (stats.isFile()) return;
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    stats.isDirectory()
      ? 'it is a folder.'
      : 'it is a pipe or a device. Read those through Dataset.fromGenerator().',
  );
}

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
  readonly #descriptor: Descriptor;

  constructor(descriptor: Descriptor, stamp: Stamp) {
    this.stamp = stamp;
    this.#descriptor = descriptor;
    abandoned.register(this, descriptor, this);
  }

  read(offset: number, length: number): Promise<Buffer> {
    return this.#descriptor.readExactly(offset, length);
  }

  readJoined(ranges: Ranges): Promise<Buffer> {
    return this.#descriptor.readJoined(ranges);
  }

  close(): void {
    if (abandoned.unregister(this)) this.#descriptor.close();
  }
}

/** Small reads that have taken this long between them are waiting for a disk. */
const SYNCHRONOUS_MS = 4;

/**
 * A thread that is ended closes the descriptors that it has been given, but leaks those of the
 * asynchronous opens that it was still waiting for. So this opens and closes synchronously.
 */
class Descriptor {
  readonly number: number;
  /** Its owner and the reads in flight. The number must not go to another file under any of them. */
  #users = 1;

  constructor(path: string) {
    this.number = openSync(path, 'r');
  }

  async readExactly(offset: number, length: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(length);
    await this.#fill(bytes, offset);
    return bytes;
  }

  /**
   * Cached bytes are read in a tenth of the time that a trip to libuv's threads takes, but a disk is
   * quick only at reads that overlap. So they are synchronous for as long as they prove quick.
   */
  async readJoined({ starts, ends }: Ranges): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(
      starts.reduce((sum, start, i) => sum + ends[i] - start, 0),
    );
    const deadline = performance.now() + SYNCHRONOUS_MS;
    const waiting: Promise<void>[] = [];
    for (let i = 0, at = 0; i < starts.length; i++) {
      const length = ends[i] - starts[i];
      const isQuick = this.#users > 0 && waiting.length === 0 && performance.now() < deadline;
      if (!isQuick || readSync(this.number, bytes, at, length, starts[i]) < length) {
        waiting.push(this.#fill(bytes.subarray(at, at + length), starts[i]));
      }
      at += length;
    }
    await Promise.all(waiting);
    return bytes;
  }

  async #fill(bytes: Buffer, offset: number): Promise<void> {
    if (this.#users === 0) throw new Error('the file is closed.');
    this.#users++;
    try {
      for (let at = 0; at < bytes.length;) {
        const { bytesRead } = await readAt(this.number, bytes, at, bytes.length - at, offset + at);
        if (bytesRead === 0) throw new Error('the file became shorter while it was being read.');
        at += bytesRead;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    try {
      if (--this.#users === 0) closeSync(this.number);
    } catch {
      // Nothing was written, so a failure loses nothing.
    }
  }
}
