import type { Log } from './committer.ts';
import type { FileDisk } from './disk.ts';
import { Draft } from './draft.ts';
import type { Lock } from './lock.ts';

const BUFFERED_CHARACTERS = 64 * 1024;

/**
 * A log in a file. Each writer appends to its own copy, so one that has lost the lock writes to a
 * file with no name.
 */
export class Ledger implements Log {
  bytes: number;
  readonly #lock: Lock<FileDisk>;
  readonly #name: string;
  readonly #inherited: number;
  #draft: Draft | undefined;
  #isPublished = false;
  #synced = -1;
  #buffered = '';
  #writing: Promise<void> = Promise.resolve();

  constructor(lock: Lock<FileDisk>, name: string, committedBytes: number) {
    this.#lock = lock;
    this.#name = name;
    this.bytes = this.#inherited = committedBytes;
  }

  add(entry: object): void {
    const line = `${JSON.stringify(entry)}\n`;
    this.bytes += Buffer.byteLength(line);
    this.#buffered += line;
    // A failure stays in the chain, where `sync` finds it.
    if (this.#buffered.length > BUFFERED_CHARACTERS) this.#flush().catch(() => undefined);
  }

  /** Makes all that was added durable. */
  async sync(): Promise<void> {
    const { bytes } = this;
    if (bytes === this.#synced) return;
    await this.#flush();
    await this.#draft!.sync();
    this.#synced = bytes;
  }

  /** Gives the file its name, once it has been synced. */
  async publish(): Promise<void> {
    if (this.#isPublished || this.#synced === -1) return;
    await this.#draft!.publish(this.#name);
    this.#isPublished = true;
  }

  async close(): Promise<void> {
    await this.#writing.catch(() => undefined);
    await this.#draft?.close();
  }

  #flush(): Promise<void> {
    const bytes = Buffer.from(this.#buffered);
    this.#buffered = '';
    return (this.#writing = this.#writing.then(async () => {
      await (this.#draft ?? (await this.#copyCommitted())).append(bytes);
    }));
  }

  async #copyCommitted(): Promise<Draft> {
    const draft = (this.#draft = await Draft.create(this.#lock));
    if (this.#inherited === 0) return draft;
    for await (const block of this.#lock.disk.read(this.#name)) {
      await draft.append(block.subarray(0, this.#inherited - draft.size));
    }
    if (draft.size < this.#inherited) throw new Error(`${this.#name} has become shorter.`);
    return draft;
  }
}
