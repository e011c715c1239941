import type { Transform } from 'node:stream';
import zlib, { type ZlibOptions } from 'node:zlib';
import { MillraceError } from '../errors.ts';
import { tracked } from '../imports.ts';
import { cutShort, inflate, invalidData } from './inflate.ts';
import { BLOCK_BYTES, readBlocks, type StoredFile } from './storage.ts';
import {
  DESCRIPTOR_AT,
  FRAME_MAGIC,
  headerLength,
  parseFrameHeader,
  type FrameHeader,
} from './zstd-frame.ts';

// The layout is that of RFC 8878, section 3.1.
const SKIPPABLE_MAGIC = 0x18_4d_2a_50;
const BLOCK_HEADER_BYTES = 3;
const REPEATED_BYTE_BLOCK = 1;
/** The largest block, which is then never in more than two pieces. */
const READ_BYTES = 128 * 1024;
/** The reference decoder's own default. */
const MAX_WINDOW_BYTES = 128 * 1024 * 1024;
/** fzstd drops the top bit of a longer distance, and copies the wrong bytes without a word. */
const MAX_JAVASCRIPT_WINDOW_BYTES = 64 * 1024 * 1024;

/** Node has this from 22.15. */
const { createZstdDecompress } = zlib as {
  createZstdDecompress?: (options: ZlibOptions) => Transform;
};

/**
 * Decoders are handed one frame, a block at a time. Left to itself, Node's ends without an error in
 * a cut file and after the first of several frames, and fzstd expands all it is given at once.
 */
export async function* readZstd(file: StoredFile): AsyncGenerator<Buffer, void> {
  const cursor = new Cursor(file);
  do {
    const magic = (await cursor.peek(4)).readUInt32LE();
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      await cursor.skip(8 + (await cursor.peek(8)).readUInt32LE(4));
    } else if (magic !== FRAME_MAGIC) {
      throw invalidData('zstd', 'unknown frame header');
    } else {
      const header = await peekHeader(cursor);
      const blocks = readFrame(cursor, header);
      yield* createZstdDecompress === undefined
        ? decodeInJavaScript(blocks, header)
        : inflate(createZstdDecompress({ chunkSize: BLOCK_BYTES }), blocks, 'zstd');
    }
  } while (await cursor.has(1));
}

/** A frame's blocks, the first with the frame's header and the last with its checksum. */
async function* readFrame(
  cursor: Cursor,
  { length, hasChecksum }: FrameHeader,
): AsyncGenerator<Buffer, void> {
  const checksumBytes = hasChecksum ? 4 : 0;
  for (let start = length, isLast = false; !isLast; start = 0) {
    const contentStart = start + BLOCK_HEADER_BYTES;
    const header = (await cursor.peek(contentStart)).readUIntLE(start, BLOCK_HEADER_BYTES);
    isLast = (header & 1) === 1;
    const contentBytes = ((header >> 1) & 0b11) === REPEATED_BYTE_BLOCK ? 1 : header >> 3;
    const block = await cursor.peek(contentStart + contentBytes + (isLast ? checksumBytes : 0));
    await cursor.skip(block.length);
    yield block;
  }
}

async function peekHeader(cursor: Cursor): Promise<FrameHeader> {
  const descriptor = (await cursor.peek(DESCRIPTOR_AT + 1))[DESCRIPTOR_AT];
  const header = parseFrameHeader(await cursor.peek(headerLength(descriptor)));
  if (header.needsDictionary) {
    throw new MillraceError('ERR_UNSUPPORTED', 'the zstd data needs a dictionary.');
  }
  if (header.windowBytes <= MAX_WINDOW_BYTES) return header;
  throw tooWide(header, MAX_WINDOW_BYTES, 'Compress it again');
}

function tooWide({ windowBytes }: FrameHeader, limit: number, remedy: string): MillraceError {
  return new MillraceError(
    'ERR_LIMIT',
    `the zstd data needs a window of ${windowBytes} bytes, and the most allowed is ${limit}. ` +
      `${remedy} with --long=${Math.log2(limit)} or less.`,
  );
}

async function* decodeInJavaScript(
  frame: AsyncIterable<Buffer>,
  header: FrameHeader,
): AsyncGenerator<Buffer, void> {
  const { Decompress } = await tracked(import('fzstd'));
  const output: Buffer[] = [];
  let decoded = 0;
  const decoder = new Decompress((bytes) => {
    output.push(Buffer.from(bytes));
    decoded += bytes.length;
  });
  const decode = (block: Uint8Array, isFinal: boolean): Buffer[] => {
    try {
      decoder.push(block, isFinal);
    } catch (error) {
      throw invalidData('zstd', error);
    }
    // No match reaches further back than the start of its frame.
    const reach = Math.min(header.windowBytes, header.contentBytes ?? decoded);
    if (reach <= MAX_JAVASCRIPT_WINDOW_BYTES) return output.splice(0);
    throw tooWide(
      header,
      MAX_JAVASCRIPT_WINDOW_BYTES,
      'Use Node 22.15 or later, or compress it again',
    );
  };
  for await (const block of frame) yield* decode(block, false);
  yield* decode(new Uint8Array(), true);
}

/** Small reads at a moving offset, served from large ones. */
class Cursor {
  readonly #blocks: AsyncGenerator<Buffer, void>;
  #ahead: Buffer = Buffer.alloc(0);

  constructor(file: StoredFile) {
    this.#blocks = readBlocks(file, 0, READ_BYTES);
  }

  async has(length: number): Promise<boolean> {
    while (this.#ahead.length < length) {
      const { done, value } = await this.#blocks.next();
      if (done) return false;
      this.#ahead = this.#ahead.length === 0 ? value : Buffer.concat([this.#ahead, value]);
    }
    return true;
  }

  async peek(length: number): Promise<Buffer> {
    if (!(await this.has(length))) throw cutShort('zstd');
    return this.#ahead.subarray(0, length);
  }

  async skip(length: number): Promise<void> {
    for (let left = length; left > 0;) {
      const { length: passed } = await this.peek(Math.min(left, READ_BYTES));
      this.#ahead = this.#ahead.subarray(passed);
      left -= passed;
    }
  }
}
