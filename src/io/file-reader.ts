import { type Awaitable, until } from '../awaitable.ts';
import { MillraceError } from '../errors.ts';
import { type Compression, compressionOf, readContents } from './compression.ts';
import { fileError } from './file-error.ts';
import type { RecordReader } from './record-reader.ts';
import type { Storage, StoredFile } from './storage.ts';

/** A point between records. `offset` counts bytes after decompression. */
export interface Place {
  readonly offset: number;
  readonly line?: number;
}

/** A format: it is fed the bytes from its starting place on, in blocks of any size. */
export interface RecordParser<FormatPlace extends Place> {
  /** Called only when every record has been taken. Throws if the whole file is unreadable. */
  push(block: Buffer): void;
  /** Like `push`, for the end of the file. */
  end(): void;
  take(limit: number): unknown[];
  /** The place after the last record taken. */
  place(): FormatPlace;
}

export interface FilePosition<FormatPlace extends Place> {
  readonly place: FormatPlace;
  /** That of the file the records came from. Absent before the first record. */
  readonly identity?: string;
  /** The file's failure has been delivered, so nothing follows. */
  readonly failed?: true;
}

export interface FileReaderOptions<FormatPlace extends Place> {
  readonly storage: Storage;
  readonly path: string;
  readonly compression: Compression | undefined;
  readonly parser: RecordParser<FormatPlace>;
  /** The parser starts at this position's place. */
  readonly position: FilePosition<FormatPlace>;
}

/** What formats that are read front to back share: opening, resuming, failing and closing. */
export class FileReader<FormatPlace extends Place> implements RecordReader<
  FilePosition<FormatPlace>
> {
  readonly #options: FileReaderOptions<FormatPlace>;
  #position: FilePosition<FormatPlace>;
  #file: StoredFile | undefined;
  #blocks: AsyncGenerator<Buffer, void> | undefined;
  #filling: Promise<undefined> | undefined;
  #failure: MillraceError | undefined;
  #isExhausted = false;
  #isClosed = false;

  constructor(options: FileReaderOptions<FormatPlace>) {
    this.#options = options;
    this.#position = options.position;
  }

  read(limit: number): Awaitable<unknown[]> {
    return until(() => this.#take(limit) ?? (this.#filling ??= this.#fill()));
  }

  position(): FilePosition<FormatPlace> {
    return this.#position;
  }

  close(): void {
    this.#isClosed = true;
    this.#release();
  }

  #take(limit: number): unknown[] | undefined {
    if (this.#isClosed) return [];
    const { parser } = this.#options;
    const records = parser.take(limit);
    if (records.length > 0) {
      this.#position = { place: parser.place(), identity: this.#file?.identity };
      return records;
    }
    if (this.#failure !== undefined && !this.#position.failed) {
      this.#position = { place: parser.place(), identity: this.#file?.identity, failed: true };
      return [this.#failure];
    }
    return this.#isExhausted ? [] : undefined;
  }

  /** A rejection stays in `#filling`, so that a reader that could not resume never goes on. */
  async #fill(): Promise<undefined> {
    this.#blocks ??= await this.#open();
    if (this.#blocks === undefined || this.#isClosed) this.#release();
    else await this.#feed(this.#blocks);
    this.#filling = undefined;
  }

  async #feed(blocks: AsyncGenerator<Buffer, void>): Promise<void> {
    const { parser } = this.#options;
    try {
      const next = await blocks.next();
      if (!next.done) return parser.push(next.value);
      parser.end();
    } catch (error) {
      const { offset, line } = parser.place();
      this.#failure = fileError(error, { path: this.#options.path, line, offset });
    }
    this.#release();
  }

  async #open(): Promise<AsyncGenerator<Buffer, void> | undefined> {
    const { storage, path, compression = compressionOf(path) } = this.#options;
    const { place, identity, failed } = this.#position;
    try {
      this.#file = await storage.open(path);
    } catch (error) {
      const failure = fileError(error, { path });
      if (identity !== undefined && !this.#isClosed) {
        throw failure.code === 'ERR_NOT_FOUND'
          ? mismatch(path, 'has become unreadable', error)
          : failure;
      }
      this.#failure = failure;
      return undefined;
    }
    if (identity !== undefined && identity !== this.#file.identity && !this.#isClosed) {
      this.#file.close();
      throw mismatch(path, 'has changed');
    }
    return failed ? undefined : readContents(this.#file, compression, place.offset);
  }

  #release(): void {
    this.#isExhausted = true;
    this.#file?.close();
    void this.#blocks?.return();
  }
}

function mismatch(path: string, problem: string, cause?: unknown): MillraceError {
  return new MillraceError(
    'ERR_CHECKPOINT_MISMATCH',
    `Cannot resume: ${path} ${problem} since the checkpoint was saved. ` +
      'Put the file back as it was, or start without the checkpoint.',
    { source: { path }, cause },
  );
}
