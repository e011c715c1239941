import type { DiskFile, FileDisk } from './disk.ts';
import type { Lock } from './lock.ts';

/** A new file under a hidden name. One call at a time. */
export class Draft {
  size = 0;
  readonly #lock: Lock<FileDisk>;
  readonly #name: string;
  readonly #file: DiskFile;

  private constructor(lock: Lock<FileDisk>, name: string, file: DiskFile) {
    this.#lock = lock;
    this.#name = name;
    this.#file = file;
  }

  static async create(lock: Lock<FileDisk>): Promise<Draft> {
    const name = lock.draftName();
    return new Draft(lock, name, await lock.disk.create(name));
  }

  async append(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      const taken = await this.#file.write(bytes.subarray(done), this.size);
      if (taken === 0) throw Object.assign(new Error('Nothing was written.'), { code: 'ENOSPC' });
      done += taken;
      this.size += taken;
    }
  }

  sync(): Promise<void> {
    return this.#file.sync();
  }

  close(): Promise<void> {
    return this.#file.close();
  }

  /** Rejects if the lock has been lost. */
  async publish(name: string): Promise<void> {
    await this.#lock.verify();
    await this.#lock.disk.rename(this.#name, name);
  }
}
