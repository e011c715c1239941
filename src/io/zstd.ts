import type { Transform } from 'node:stream';
import zlib, { type ZlibOptions } from 'node:zlib';
import { MillraceError } from '../errors.ts';
import { cutShort, inflate, invalidData } from './inflate.ts';
import { BLOCK_BYTES, readBlocks, type StoredFile } from './storage.ts';

// The layout is that of RFC 8878, section 3.1.
const FRAME_MAGIC = 0xfd_2f_b5_28;
const SKIPPABLE_MAGIC = 0x18_4d_2a_50;
const BLOCK_HEADER_BYTES = 3;
const REPEATED_BYTE_BLOCK = 1;
/** The largest block, which is then never in more than two pieces. */
const READ_BYTES = 128 * 1024;
/** The reference decoder's own default. */
const MAX_WINDOW_BYTES = 128 * 1024 * 1024;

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
    } else if (createZstdDecompress === undefined) {
      yield* decodeInJavaScript(readFrame(cursor));
    } else {
      yield* inflate(createZstdDecompress({ chunkSize: BLOCK_BYTES }), readFrame(cursor), 'zstd');
    }
  } while (await cursor.has(1));
}

/** A frame's blocks, the first with the frame's header and the last with its checksum. */
async function* readFrame(cursor: Cursor): AsyncGenerator<Buffer, void> {
  const descriptor = (await cursor.peek(5))[4];
  const checksumBytes = descriptor & 0b100 ? 4 : 0;
  let start = await checkFrameHeader(cursor, descriptor);
  for (let isLast = false; !isLast; start = 0) {
    const contentStart = start + BLOCK_HEADER_BYTES;
    const header = (await cursor.peek(contentStart)).readUIntLE(start, BLOCK_HEADER_BYTES);
    isLast = (header & 1) === 1;
    const contentBytes = ((header >> 1) & 0b11) === REPEATED_BYTE_BLOCK ? 1 : header >> 3;
    const block = await cursor.peek(contentStart + contentBytes + (isLast ? checksumBytes : 0));
    await cursor.skip(block.length);
    yield block;
  }
}

/** Gives the header's length. */
async function checkFrameHeader(cursor: Cursor, descriptor: number): Promise<number> {
  const isSingleSegment = (descriptor & 0b10_0000) !== 0;
  const dictionaryStart = isSingleSegment ? 5 : 6;
  const sizeStart = dictionaryStart + [0, 1, 2, 4][descriptor & 0b11];
  const header = await cursor.peek(sizeStart + [isSingleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6]);
  if (header.subarray(dictionaryStart, sizeStart).some((byte) => byte !== 0)) {
    throw new MillraceError('ERR_UNSUPPORTED', 'the zstd data needs a dictionary.');
  }
  const windowBytes = isSingleSegment
    ? header.subarray(sizeStart).reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (10 + (header[5] >> 3)) * (1 + (header[5] & 0b111) / 8);
  if (windowBytes > MAX_WINDOW_BYTES) {
    throw new MillraceError(
      'ERR_LIMIT',
      `the zstd data needs a window of ${windowBytes} bytes, and the most allowed is ` +
        `${MAX_WINDOW_BYTES}. Compress it again with --long=27 or less.`,
    );
  }
  return header.length;
}

async function* decodeInJavaScript(frame: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  const { Decompress } = await import('fzstd');
  const output: Buffer[] = [];
  const decoder = new Decompress((bytes) => output.push(Buffer.from(bytes)));
  const decode = (block: Uint8Array, isFinal: boolean): Buffer[] => {
    try {
      decoder.push(block, isFinal);
    } catch (error) {
      throw invalidData('zstd', error);
    }
    return output.splice(0);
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
