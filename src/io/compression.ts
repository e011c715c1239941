import { extname } from 'node:path';
import { createGunzip, createInflate } from 'node:zlib';
import { MillraceError } from '../errors.ts';
import { publicName } from '../remote/location.ts';
import { cutShort, inflate, invalidData } from './inflate.ts';
import { BLOCK_BYTES, readBlocks, type Stamp, type StoredFile } from './storage.ts';
import { readZstd } from './zstd.ts';

export const COMPRESSIONS = ['gzip', 'zlib', 'zstd', 'none'] as const;
export type Compression = (typeof COMPRESSIONS)[number];

const BY_EXTENSION: Readonly<Record<string, Compression>> = {
  '.gz': 'gzip',
  '.gzip': 'gzip',
  '.tgz': 'gzip',
  '.zz': 'zlib',
  '.zlib': 'zlib',
  '.zst': 'zstd',
  '.zstd': 'zstd',
  '.tzst': 'zstd',
};

export function compressionOf(path: string): Compression {
  return BY_EXTENSION[extname(publicName(path)).toLowerCase()] ?? 'none';
}

/** Servers name a `.gz` file's own compression as its Content-Encoding, so that counts only once. */
export function withEncoding(compression: Compression, { edition }: Stamp): Compression {
  const encoding = edition?.encoding ?? compression;
  if (compression === 'none' || compression === encoding) return encoding;
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    `it is compressed with ${compression}, and its server sends it compressed again with ${encoding}.`,
  );
}

export function decompress(
  file: StoredFile,
  compression: Compression,
): AsyncGenerator<Buffer, void> {
  if (compression === 'none') return readBlocks(file, 0);
  return compression === 'zstd' ? readZstd(file) : readDeflated(file, compression);
}

async function* readDeflated(
  file: StoredFile,
  format: 'gzip' | 'zlib',
): AsyncGenerator<Buffer, void> {
  if (file.stamp.size === 0) throw cutShort(format);
  const stream = (format === 'gzip' ? createGunzip : createInflate)({ chunkSize: BLOCK_BYTES });
  yield* inflate(stream, readBlocks(file, 0), format);
  // zlib stops without a word at the end of its stream. Only padding may be left unread.
  for await (const block of readBlocks(file, stream.bytesWritten)) {
    if (block.some((byte) => byte !== 0)) throw invalidData(format, 'bytes follow its end');
  }
}
