import { addAbortSignal, type Readable } from 'node:stream';
import { Attempt, Backoff } from './attempts.ts';
import { changed, incomplete, statusOf, unsupported } from './failure.ts';
import { getHttp } from './http.ts';
import { isS3 } from './location.ts';
import { versionOf, type Reply } from './reply.ts';
import { getS3 } from './s3.ts';

/** What every answer says of a file, and must say again as long as the file is the same. */
export interface Edition {
  /** Infinity if the server does not tell. */
  readonly size: number;
  readonly version: string;
  /** What `version` rests on besides the size: a strong ETag, a weak one or a time, or nothing. */
  readonly evidence: 'strong' | 'weak' | 'none';
  /** The compression that Content-Encoding names. Sizes and offsets count the encoded bytes. */
  readonly encoding: 'gzip' | 'zlib' | 'zstd' | undefined;
  readonly takesRanges: boolean;
}

const EMPTY: Edition = {
  size: 0,
  version: versionOf(0),
  evidence: 'strong',
  encoding: undefined,
  takesRanges: true,
};

/** The bytes of one edition of a remote file. A transfer that is cut or stalls goes on where it was. */
export class Download {
  /** Known once there has been an answer. */
  edition: Edition | undefined;
  readonly #location: string;
  readonly #signal: AbortSignal | undefined;

  constructor(location: string, signal?: AbortSignal, edition?: Edition) {
    this.#location = location;
    this.#signal = signal;
    this.edition = edition;
  }

  /** From `start` up to `end`, or to the end of the file. */
  async *blocks(start: number, end = Infinity): AsyncGenerator<Buffer, void> {
    const backoff = new Backoff(this.#signal);
    for (let offset = start; offset < Math.min(end, this.edition?.size ?? Infinity);) {
      const attempt = new Attempt(this.#signal);
      const before = offset;
      try {
        const answer = await this.#request(offset, end, attempt.signal);
        if (answer === undefined) return;
        let { at } = answer;
        for await (const arrived of answer.body as AsyncIterable<Buffer>) {
          // A server that ignores the range sends bytes on both sides of it.
          const block = arrived.subarray(Math.max(0, offset - at), Math.max(0, end - at));
          at += arrived.length;
          offset += block.length;
          attempt.isWaiting = false;
          if (block.length > 0) yield block;
          // A body that is read to its end leaves its connection open for the next request.
          if (offset === end && answer.end > end) return;
          attempt.wait();
        }
        if (answer.end === Infinity || offset === this.edition!.size) return;
        if (offset === before) throw incomplete('the server sent none of the bytes.');
        backoff.noteProgress();
      } catch (thrown) {
        if (offset > before) backoff.noteProgress();
        await backoff.after(attempt.explain(thrown));
      } finally {
        attempt.end();
      }
    }
  }

  /** A body and the offsets that it spans, or undefined if the file ends at `offset`. */
  async #request(
    offset: number,
    end: number,
    signal: AbortSignal,
  ): Promise<{ body: Readable; at: number; end: number } | undefined> {
    const isWhole = offset === 0 && end === Infinity;
    const range = isWhole ? undefined : `bytes=${offset}-${end === Infinity ? '' : end - 1}`;
    let reply: Reply;
    try {
      reply = await (isS3(this.#location) ? getS3 : getHttp)(this.#location, range, signal);
    } catch (error) {
      if (statusOf(error) !== 416) throw error;
      if (offset < (this.edition ??= EMPTY).size && this.edition.size < Infinity) throw changed();
      return undefined;
    }
    try {
      const { size, ...span } = spanOf(reply);
      const edition = editionOf(reply, size);
      const { version, encoding } = (this.edition ??= edition);
      if (edition.version !== version || edition.encoding !== encoding) throw changed();
      if (span.at > offset) throw unsupported('the server sent another range than was asked for.');
      return { body: addAbortSignal(signal, reply.body), ...span };
    } catch (error) {
      reply.body.destroy();
      throw error;
    }
  }
}

function spanOf({ range, length = Infinity }: Reply): { at: number; end: number; size: number } {
  if (range === undefined) return { at: 0, end: length, size: length };
  const [, first, last, size] = /^bytes (\d+)-(\d+)\/(\d+)$/i.exec(range) ?? [];
  if (size === undefined) throw unsupported("the server sent a range without the file's size.");
  return { at: Number(first), end: Number(last) + 1, size: Number(size) };
}

function editionOf({ tag = '', modified = '', range, encoding }: Reply, size: number): Edition {
  const isStrong = tag !== '' && !tag.startsWith('W/');
  const validator = isStrong ? tag : tag + modified;
  return {
    size,
    version: versionOf(size, validator),
    evidence: isStrong ? 'strong' : validator === '' ? 'none' : 'weak',
    encoding: encodingOf(encoding),
    takesRanges: range !== undefined,
  };
}

const ENCODINGS = new Map<string, Edition['encoding']>([
  ['gzip', 'gzip'],
  ['x-gzip', 'gzip'],
  ['deflate', 'zlib'],
  ['zstd', 'zstd'],
]);

/** Objects are often stored with a word here that is no coding at all, such as "utf-8". */
function encodingOf(header = ''): Edition['encoding'] {
  const words = header.toLowerCase().split(/\s*,\s*/);
  const codings = words.filter((word) => ENCODINGS.has(word) || /^(?:br|compress)$/.test(word));
  const encoding = ENCODINGS.get(codings.join());
  if (encoding !== undefined || codings.length === 0) return encoding;
  throw unsupported(`it is sent with the Content-Encoding ${codings.join(', ')}.`);
}

/** Asks for one byte, since a URL that is signed for GET refuses HEAD. */
export async function probe(location: string, signal?: AbortSignal): Promise<Edition> {
  const download = new Download(location, signal);
  for await (const _ of download.blocks(0, 1));
  return download.edition!;
}
