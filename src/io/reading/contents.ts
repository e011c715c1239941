import { MillraceError } from '../../errors.ts';
import { publicName } from '../../remote/location.ts';
import { Scrap } from '../../tensor/free.ts';
import { decompress, type Compression } from '../compression.ts';
import type { StoredFile } from '../storage.ts';

export interface Window {
  /**
   * Their memory is never overwritten, so records may be views of it. It may be freed once those have
   * been sent, so only a format that `keepsBytes` may keep it for a later read.
   */
  readonly bytes: Buffer;
  /** Nothing follows these bytes. */
  readonly isEnd: boolean;
  /** Why the bytes that follow cannot be read. */
  readonly damage?: { readonly error: unknown } | undefined;
}

/** A file's bytes after decompression. One call at a time. */
export abstract class Contents {
  /** As messages show it. */
  readonly path: string;
  /** Each read waits for a server. */
  readonly isRemote: boolean;
  /** Undefined if the file is compressed or sequential. Going back in such a file reads it again. */
  abstract readonly size: number | undefined;

  constructor(path: string, { stamp }: StoredFile) {
    this.path = publicName(path);
    this.isRemote = stamp.edition !== undefined;
  }

  /** `length` bytes, or fewer at the end or before damage. It rejects an offset past those. */
  abstract peek(offset: number, length: number): Promise<Window>;

  abstract close(): void;

  /** Exactly these bytes. `what` names them if the file ends first. */
  async read(offset: number, length: number, what: string): Promise<Buffer> {
    if (offset + length > (this.size ?? Infinity)) throw endsInside(what);
    const { bytes, damage } = await this.peek(offset, length);
    if (bytes.length === length) return bytes;
    throw damage ? damage.error : endsInside(what);
  }
}

export function endsInside(what: string): MillraceError {
  return new MillraceError('ERR_DATA_LOSS', `the file is cut short: it ends inside ${what}.`);
}

const NO_BYTES: Buffer = Buffer.alloc(0);

/** An uncompressed file. */
export class PlainContents extends Contents {
  readonly size: number;
  readonly #file: StoredFile;
  #held = NO_BYTES;
  #heldAt = 0;
  #expected = { start: 0, end: 0 };
  #bound = Infinity;

  constructor(path: string, file: StoredFile) {
    super(path, file);
    this.size = file.stamp.size;
    this.#file = file;
  }

  /** These bytes are about to be wanted, so one read fetches them. Nothing past `bound` will be read. */
  expect(start: number, end: number, bound = Infinity): void {
    this.#expected = { start, end };
    this.#bound = bound;
  }

  async peek(offset: number, length: number): Promise<Window> {
    if (offset > this.size) throw endsInside('a record');
    const end = Math.min(this.size, offset + length);
    if (end > this.#bound) throw new Error('A guess led too far.');
    if (offset < this.#heldAt || end > this.#heldAt + this.#held.length) {
      const isExpected = offset >= this.#expected.start && offset < this.#expected.end;
      const fetchEnd = isExpected ? Math.min(this.size, Math.max(end, this.#expected.end)) : end;
      this.#held = await this.#file.read(offset, fetchEnd - offset);
      this.#heldAt = offset;
    }
    const bytes = this.#held.subarray(offset - this.#heldAt, end - this.#heldAt);
    return { bytes, isEnd: end === this.size };
  }

  /** What the latest read of a local file took. Freed at once, it serves the next while it is warm. */
  toScrap(): Scrap | undefined {
    const isOwn = !this.isRemote && this.#held.length > 0;
    return isOwn ? new Scrap([this.#held.buffer as ArrayBuffer]) : undefined;
  }

  close(): void {
    this.#file.close();
  }
}

/** A compressed or sequential file. It keeps only the bytes from the latest offset on. */
export class CompressedContents extends Contents {
  readonly size = undefined;
  readonly #file: StoredFile;
  readonly #compression: Compression;
  #blocks: AsyncGenerator<Buffer, void> | undefined;
  #held = NO_BYTES;
  #heldAt = 0;
  #ending: Omit<Window, 'bytes'> | undefined;

  constructor(path: string, file: StoredFile, compression: Compression) {
    super(path, file);
    this.#file = file;
    this.#compression = compression;
  }

  async peek(offset: number, length: number): Promise<Window> {
    if (offset < this.#heldAt) this.#rewind();
    // One byte more tells whether these are the last.
    if (offset + length >= this.#heldAt + this.#held.length) await this.#fill(offset, length + 1);
    const start = offset - this.#heldAt;
    const bytes = this.#held.subarray(start, start + length);
    if (start + length < this.#held.length) return { bytes, isEnd: false };
    const { isEnd, damage } = this.#ending!;
    if (start > this.#held.length) throw damage ? damage.error : endsInside('a record');
    return { bytes, isEnd, damage };
  }

  close(): void {
    this.#file.close();
    void this.#blocks?.return();
  }

  #rewind(): void {
    void this.#blocks?.return();
    this.#blocks = this.#ending = undefined;
    this.#held = NO_BYTES;
    this.#heldAt = 0;
  }

  async #fill(offset: number, length: number): Promise<void> {
    const pieces: Buffer[] = [];
    let end = this.#heldAt;
    let block: Buffer | undefined = this.#held;
    while (block !== undefined) {
      if (end + block.length > offset) pieces.push(block.subarray(Math.max(0, offset - end)));
      end += block.length;
      block = end < offset + length ? await this.#nextBlock() : undefined;
    }
    this.#held = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    this.#heldAt = end - this.#held.length;
  }

  async #nextBlock(): Promise<Buffer | undefined> {
    if (this.#ending !== undefined) return undefined;
    try {
      const next = await (this.#blocks ??= decompress(this.#file, this.#compression)).next();
      if (!next.done) return next.value;
      this.#ending = { isEnd: true };
    } catch (error) {
      this.#ending = { isEnd: false, damage: { error } };
    }
    return undefined;
  }
}
