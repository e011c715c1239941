import { setMaxListeners } from 'node:events';
import { crc32 } from 'node:zlib';
import { digest } from '../../digest.ts';
import { Download, type Edition } from '../../remote/download.ts';
import { changed } from '../../remote/failure.ts';
import { Slots } from '../../remote/slots.ts';
import { identify } from '../identity.ts';
import { OPENING_BYTES, type Stamp, type Storage, type StoredFile } from '../storage.ts';
import { Windows } from './windows.ts';

/** From a server that ignores ranges, a file up to this size is fetched whole for any part of it. */
const LARGEST_HELD_BYTES = 8 * 1024 * 1024;

/** For the ranges that this thread fetches. One takes its memory only when its turn comes. */
const requests = new Slots(64);

export const remoteStorage: Storage = {
  async open(path, known, signal) {
    const file = new RemoteFile(path, known, signal);
    try {
      if (known === undefined) await file.examine();
      return file;
    } catch (error) {
      file.close();
      throw error;
    }
  },
};

const isSequential = ({ size, takesRanges }: Edition): boolean =>
  !takesRanges && size > LARGEST_HELD_BYTES;

/** With a stamp it opens without a request, since every answer is checked against that. */
class RemoteFile implements StoredFile {
  stamp!: Stamp;
  readonly #path: string;
  readonly #controller = new AbortController();
  readonly #outer: AbortSignal | undefined;
  readonly #download: Download;
  /** The first bytes, if this opening is the one that examined the file. */
  #opening: Buffer | undefined;
  #windows: Windows | undefined;
  #confirmed: Promise<void> | undefined;

  constructor(path: string, known: Stamp | undefined, signal: AbortSignal | undefined) {
    signal?.throwIfAborted();
    setMaxListeners(0, this.#controller.signal);
    signal?.addEventListener('abort', this.close);
    if (known !== undefined) this.stamp = known;
    this.#path = path;
    this.#outer = signal;
    this.#download = new Download(path, this.#controller.signal, known?.edition);
  }

  /** The request that learns the file's size and ETag also brings its first records. */
  async examine(): Promise<void> {
    const opening = (this.#opening = await this.#fetch(0, OPENING_BYTES));
    const edition = this.#edition;
    const identity = await this.#identify(opening, (...range) => this.#cache.read(...range));
    const version = edition.evidence === 'strong' ? edition.version : identity;
    this.stamp = {
      size: edition.size,
      identity,
      version,
      edition,
      isSequential: isSequential(edition),
    };
  }

  async read(offset: number, length: number): Promise<Buffer> {
    const bytes = await this.#cache.read(offset, length);
    if (offset + length === this.stamp.size) await (this.#confirmed ??= this.#confirm());
    return bytes;
  }

  /** One request, which the connection's own buffers read ahead. */
  async *stream(start: number): AsyncGenerator<Buffer, void> {
    const opening = this.#opening ?? Buffer.alloc(0);
    if (start < opening.length) yield opening.subarray(start);
    if (this.#opening !== undefined && opening.length < OPENING_BYTES) return;
    yield* this.#download.blocks(Math.max(start, opening.length));
    await this.#confirm();
  }

  readonly close = (): void => {
    this.#outer?.removeEventListener('abort', this.close);
    this.#controller.abort(CLOSED);
  };

  get #edition(): Edition {
    return this.#download.edition!;
  }

  get #cache(): Windows {
    if (this.#windows !== undefined) return this.#windows;
    const { size, takesRanges } = this.#edition;
    const windows = (this.#windows = new Windows(size, (start, end) => this.#fetch(start, end)));
    const opening = this.#opening;
    if (!takesRanges && opening?.length !== size) windows.offer(size, this.#fetch(0, size));
    else if (opening !== undefined) windows.offer(opening.length, Promise.resolve(opening));
    return windows;
  }

  /** A copy of an object has its ETag. Without a strong one, the contents have to speak too. */
  async #identify(opening: Buffer, read: StoredFile['read']): Promise<string> {
    const edition = this.#edition;
    const { size, version, evidence, encoding } = edition;
    // A place in a file that can only be read in order may mean something else.
    const traits = [version, encoding, isSequential(edition)];
    if (evidence === 'strong') return digest(traits);
    return digest([traits, isSequential(edition) ? crc32(opening) : await identify(size, read)]);
  }

  /** Where no answer can show that the file has changed, it is sampled again as its end is reached. */
  async #confirm(): Promise<void> {
    if (this.#edition.evidence !== 'none' || this.#opening !== undefined) return;
    const now = await remoteStorage.open(this.#path, undefined, this.#controller.signal);
    now.close();
    if (now.stamp.identity !== this.stamp.identity) throw changed();
  }

  #fetch(start: number, end: number): Promise<Buffer> {
    return requests.run(async () => {
      this.#controller.signal.throwIfAborted();
      const bytes = Buffer.allocUnsafeSlow(end - start);
      let filled = 0;
      for await (const block of this.#download.blocks(start, end)) {
        filled += block.copy(bytes, filled);
      }
      const isShort = filled < bytes.length;
      if (isShort && this.#edition.size >= end && this.#edition.size < Infinity) throw changed();
      // A small file must not hold on to all of that memory.
      return isShort ? Buffer.from(bytes.subarray(0, filled)) : bytes;
    });
  }
}

const CLOSED = new Error('the file has been closed.');
