import { constants, deflateRawSync, gzipSync } from 'node:zlib';
import type { Awaitable } from '../../awaitable.ts';
import type { Compression } from '../compression.ts';
import { loadZstdWasm } from '../zstd-wasm.ts';
import type { Assembler, Piece } from './shard-format.ts';

/** Compresses a file in pieces, each on any thread, so that it can still be read as one stream. */
export interface Compressor<Made extends Piece = Piece> {
  readonly extension: string;
  compress(bytes: Uint8Array): Awaitable<Made>;
  assemble?(): Assembler<Made>;
}

interface Deflated extends Piece {
  /** The Adler-32 sums of the bytes before compression, and their length. */
  readonly low: number;
  readonly high: number;
  readonly length: number;
}

const ADLER_BASE = 65_521;
/** This many bytes cannot take the sums past 2^31. */
const ADLER_RUN = 3800;
const ZLIB_HEADER = Uint8Array.of(0x78, 0x9c);
const LAST_EMPTY_BLOCK = [0x03, 0x00];

function deflatePiece(bytes: Uint8Array): Deflated {
  let [low, high] = [0, 0];
  for (let at = 0; at < bytes.length; low %= ADLER_BASE, high %= ADLER_BASE) {
    for (const end = Math.min(bytes.length, at + ADLER_RUN); at < end; at++)
      high += low += bytes[at];
  }
  const deflated = deflateRawSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH });
  return { bytes: deflated, low, high, length: bytes.length };
}

/** Whole zlib streams cannot follow each other, so the pieces are blocks of one (RFC 1950). */
function assembleZlib(): Assembler<Deflated> {
  let [low, high] = [1, 0];
  return {
    head: ZLIB_HEADER,
    add(piece) {
      high = (high + low * piece.length + piece.high) % ADLER_BASE;
      low = (low + piece.low) % ADLER_BASE;
    },
    tail: () => Uint8Array.of(...LAST_EMPTY_BLOCK, high >> 8, high, low >> 8, low),
  };
}

export const COMPRESSORS: Readonly<Record<Compression, Compressor>> = {
  none: { extension: '', compress: (bytes) => ({ bytes }) },
  gzip: { extension: '.gz', compress: (bytes) => ({ bytes: gzipSync(bytes) }) },
  zlib: { extension: '.zz', compress: deflatePiece, assemble: assembleZlib },
  zstd: {
    extension: '.zst',
    compress: async (bytes) => ({ bytes: (await loadZstdWasm()).compress(bytes) }),
  },
};
