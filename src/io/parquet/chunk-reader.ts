import { markLoose } from '../../tensor/loose.ts';
import type { Column } from '../../tensor/table/column.ts';
import { loadCodec, type Decompress } from '../columnar/codecs.ts';
import { join, joinArrays } from '../columnar/compose.ts';
import {
  checkLimit,
  damaged,
  decoding,
  MAX_DECODED_BYTES,
  MAX_VALUES,
} from '../columnar/limits.ts';
import type { Chunk } from './footer.ts';
import {
  checkChecksum,
  DataPage,
  decodeDictionary,
  parseHead,
  type Entries,
  type PageHead,
} from './page.ts';
import type { Source } from './source.ts';

/** A page that has been passed, with the rows and entries of the chunk up to its end. */
export interface Passed {
  readonly head: PageHead;
  readonly rows: number;
  readonly values: number;
}

/** What one run of rows has decoded that the next will want. */
export interface Leftovers {
  dictionary?: { readonly column: Column; readonly bytes: number };
  last?: { readonly head: PageHead; readonly page: DataPage };
}

/** Shared by the chunks of a run. */
export interface Tally {
  bytes: number;
}

const HEAD_BYTES = 1024;
/** Statistics in a header may hold whole values. */
const MAX_HEAD_BYTES = 16 * 1024 * 1024;

/**
 * Reads a range of a chunk's rows. A footer does not say which page holds a row, so pages are
 * passed in order and noted in `index`.
 */
export class ChunkReader {
  readonly #source: Source;
  readonly #chunk: Chunk;
  readonly #index: Passed[];
  readonly #leftovers: Leftovers;
  readonly #tally: Tally;

  constructor(source: Source, chunk: Chunk, index: Passed[], leftovers: Leftovers, tally: Tally) {
    this.#source = source;
    this.#chunk = chunk;
    this.#index = index;
    this.#leftovers = leftovers;
    this.#tally = tally;
  }

  async read(first: number, last: number): Promise<Entries> {
    const { leaf, rows, values } = this.#chunk;
    const parts: Entries[] = [];
    let count = 0;
    // A list may go on in the next page, so it ends only where another row starts.
    const lookahead = leaf.repetition > 0 ? 1 : 0;
    let before = { rows: 0, values: 0 };
    for (let i = 0; before.values < values && before.rows < last + lookahead; i++) {
      const passed = (this.#index[i] ??= await this.#pass(this.#index[i - 1]));
      if (passed.rows > first && passed.values > before.values) {
        const page = await this.#page(passed.head);
        const dictionary = await this.#dictionary();
        const [from, to] = [first - before.rows, last - before.rows];
        const part = decoding(leaf.label, () => page.entries(from, to, dictionary));
        count += Math.max(part.definitions.length, part.values.length);
        checkLimit(count, MAX_VALUES, `values in ${last - first} rows of ${leaf.label}`);
        this.#spend(passed.head.header.uncompressed_page_size);
        parts.push(part);
      }
      before = passed;
    }
    const isShort = before.values === values && before.rows < rows;
    if (isShort || before.rows > rows || before.values > values) {
      throw damaged(`${leaf.label} has ${before.rows} rows in a group of ${rows}`);
    }
    this.#spend(this.#leftovers.dictionary?.bytes ?? 0);
    return joinEntries(parts);
  }

  #spend(bytes: number): void {
    this.#tally.bytes += bytes;
    checkLimit(this.#tally.bytes, MAX_DECODED_BYTES, 'bytes in pages that are needed together');
  }

  async #pass(previous: Passed | undefined): Promise<Passed> {
    const { rows = 0, values = 0 } = previous ?? {};
    const head = await this.#head(previous?.head.end ?? this.#chunk.start);
    const { type } = head.header;
    if (type === 'DICTIONARY_PAGE' && previous !== undefined) {
      throw damaged(`${this.#chunk.leaf.label} has a dictionary after its first page`);
    }
    if (type === 'DICTIONARY_PAGE' || head.count === 0) return { head, rows, values };
    const started = this.#chunk.leaf.repetition > 0 ? (await this.#page(head)).rows : head.count;
    return { head, rows: rows + started, values: values + head.count };
  }

  async #head(offset: number): Promise<PageHead> {
    const chunk = this.#chunk;
    if (offset >= chunk.end) throw damaged(`${chunk.leaf.label} has too few values`);
    const most = Math.min(MAX_HEAD_BYTES, this.#source.size - offset);
    for (let length = HEAD_BYTES; ; length *= 16) {
      const bytes = await this.#source.read(offset, Math.min(length, most), 'a page');
      try {
        return decoding(chunk.leaf.label, () => parseHead(bytes, offset, chunk));
      } catch (error) {
        if (length >= most) throw error;
      }
    }
  }

  async #page(head: PageHead): Promise<DataPage> {
    const { last } = this.#leftovers;
    if (last?.head.start === head.start) return last.page;
    const page = await this.#decode(head, (...input) => new DataPage(this.#chunk.leaf, ...input));
    this.#leftovers.last = { head, page };
    return page;
  }

  async #dictionary(): Promise<Column | undefined> {
    const { head } = this.#index[0];
    if (head.header.type !== 'DICTIONARY_PAGE') return undefined;
    this.#leftovers.dictionary ??= {
      column: await this.#decode(head, (...input) => decodeDictionary(this.#chunk.leaf, ...input)),
      bytes: head.header.uncompressed_page_size,
    };
    return this.#leftovers.dictionary.column;
  }

  async #decode<T>(
    head: PageHead,
    decode: (head: PageHead, stored: Buffer, expand: Decompress) => T,
  ): Promise<T> {
    const expand = await loadCodec(this.#chunk.codec);
    // The next header comes with it, which saves a read.
    const end = Math.max(head.end, Math.min(head.end + HEAD_BYTES, this.#source.size));
    const bytes = await this.#source.read(head.start, end - head.start, 'a page');
    const stored = bytes.subarray(0, head.end - head.start);
    checkChecksum(head, stored);
    return decoding(this.#chunk.leaf.label, () => decode(head, stored, expand));
  }
}

function joinEntries(parts: readonly Entries[]): Entries {
  const repetitions = parts.map((part) => part.repetitions);
  const definitions = parts.map((part) => part.definitions);
  return {
    repetitions: joinArrays('uint8', repetitions),
    definitions: joinArrays('uint8', definitions),
    values: joinValues(parts.map((part) => part.values)),
  };
}

/** The data of a page or a dictionary is kept for the next run, but a copy that joins them is not. */
function joinValues(parts: readonly Column[]): Column {
  const joined = join(parts);
  if (!('data' in joined)) return joined;
  if (!parts.some((part) => 'data' in part && part.data === joined.data)) markLoose(joined.data);
  return joined;
}
